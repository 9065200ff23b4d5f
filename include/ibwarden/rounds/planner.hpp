#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ibwarden/rounds/reach.hpp"

// Groups of flows that each test one port, in rounds whose groups share no cable and no adapter.
namespace ibwarden::rounds {

struct Flow {
  MemberId sender = 0;
  MemberId receiver = 0;
  unsigned partition = 0;
  Ports there;
  Ports back;

  bool operator==(const Flow&) const = default;
};

struct Trial {
  PortId target = 0;
  std::vector<Flow> flows;

  bool operator==(const Trial&) const = default;
};

using Round = std::vector<Trial>;

// Where a port may be in a trial of another cable's port. Each value is stricter than the one
// before.
enum class Use : std::uint8_t { anywhere, not_before_the_target, only_on_the_way_back, nowhere };

struct Request {
  PortId target = 0;
  std::vector<MemberId> other_than;  // members that must not be its partners
};

// A way to test a port, and then lesser ways for the ports that the first cannot test.
struct Terms {
  std::vector<std::vector<Use>> uses;  // each is by port; if empty, any port may be used
  std::vector<bool> absent;            // by member, or empty
  bool may_cross_switches = true;      // if not, a trial's adapters are all on one switch
  std::size_t most_at_once = SIZE_MAX;
};

// For each port that can be contended: senders whose flows to one receiver overload it, and no
// other port. The cables of the replies are a trial's own too, since its probes are timed.
std::vector<Round> plan_contention(const Map& map, const Reach& reach,
                                   const std::vector<Request>& requests, const Terms& terms);

// Pairs that fill each port, or as much of it as they can. A port that another's trial fills gets
// none of its own, unless the terms have uses. Acknowledgements may cross any cable.
std::vector<Round> plan_transfers(const Map& map, const Reach& reach,
                                  const std::vector<Request>& requests, const Terms& terms);

}  // namespace ibwarden::rounds
