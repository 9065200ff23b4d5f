#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/monitor/times.hpp"

// Follows links from sweep to sweep. Comparing two snapshots would not do: a link that is missing
// from both is still down, and one that was out of sight for a while is not new.
namespace ibwarden::monitor {

// Identifies a port from sweep to sweep. LIDs and descriptions would not do, since they change.
struct PortKey {
  Guid node{};
  PortNumber port{};

  auto operator<=>(const PortKey&) const = default;
};

PortKey key_of(const Fabric& fabric, PortRef port);
std::optional<PortRef> find_port(const Fabric& fabric, PortKey key);

// In the order of a Link: a switch's end first, and otherwise the lower key.
using LinkKey = std::pair<PortKey, PortKey>;

LinkKey key_of(const Fabric& fabric, const Link& link);

struct KnownLink {
  LinkKey key;
  std::string name_a;
  std::string name_b;
  std::string host_a;  // both hosts are named as in a PortPlace
  std::string host_b;
  bool between_switches = false;
  LinkRate rate;         // when it was last up
  bool up = true;        // when it was last in sight
  bool in_sight = true;  // the last sweep could tell whether it is up
  Time since{};          // when its present state and rate were first seen
  Time last_up{};
  std::optional<Time> missing_since;  // the first sweep that no longer found it up

  // Appends both ends, in the form that add_cable() uses.
  void add_to(Places& places, std::string note) const;
};

struct LinkChange {
  // A link is recabled once one of its ports leads elsewhere. It is then no longer followed.
  enum class Kind : std::uint8_t { first_seen, went_down, came_up, rate_changed, recabled };

  Kind kind{};
  KnownLink before;
  KnownLink after;
};

class LinkBook {
 public:
  void add(const KnownLink& link) { links_[link.key] = link; }
  std::vector<LinkChange> update(const Fabric& fabric, Time now);
  // A link's absence counts from the sweep that noticed it, so a long pause between sweeps cannot
  // make it be forgotten before it was reported.
  void forget_missing_since(Time time);

  const std::map<LinkKey, KnownLink>& links() const { return links_; }

 private:
  void note_present(const Fabric& fabric, const Link& link, Time now,
                    std::vector<LinkChange>& changes);

  std::map<LinkKey, KnownLink> links_;
};

}  // namespace ibwarden::monitor
