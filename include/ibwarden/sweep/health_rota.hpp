#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/clock.hpp"

namespace ibwarden::sweep {

// Spreads the reading of link health over many sweeps, and keeps each port's last reading between
// its turns.
class HealthRota {
 public:
  // Each sweep asks for about `time` at this rate, and for longer if otherwise some port would get
  // no turn within `sweeps`.
  HealthRota(unsigned queries_per_second, os::Clock::duration time,
             std::uint64_t sweeps = UINT64_MAX);

  // Returns the ports whose turn it is, and puts the other ports' last readings in the snapshot.
  // A port whose link has changed or dropped goes first, and its last reading is forgotten.
  std::vector<PortRef> take_turn(std::vector<PortRef> ports, Snapshot& snapshot);
  // A port that did not answer keeps its last reading once, and goes first in the next sweep.
  void remember(const std::vector<PortRef>& asked, Snapshot& snapshot);
  // Whether it has had a turn, since its link last changed.
  bool has_asked(const Fabric& fabric, PortRef port) const;

 private:
  using Key = std::pair<Guid, PortNumber>;
  struct LinkState {
    std::optional<Key> peer;
    LinkRate rate;
    std::optional<std::uint64_t> drops;

    bool operator==(const LinkState&) const = default;
  };
  struct Entry {
    LinkState link;
    std::optional<std::uint64_t> turn;
    bool goes_first = false;
    std::optional<LinkHealth> reading;
  };

  static Key key_of(const Fabric& fabric, PortRef port);
  static LinkState state_of(const Snapshot& snapshot, PortRef port);

  std::size_t share_;
  std::uint64_t sweeps_;
  std::uint64_t turn_ = 0;
  std::map<Key, Entry> entries_;
};

}  // namespace ibwarden::sweep
