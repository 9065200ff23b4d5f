#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "ibwarden/sweep/connection.hpp"
#include "ibwarden/sweep/directed_routes.hpp"

// Questions to the managers that a sweep has found, and to their SA. All throw os::Interrupted.
namespace ibwarden::sweep {

// What only watching the managers for a while can tell.
struct Liveness {
  std::set<PortRef> active;  // managers whose activity count was seen to move
  Duration watched{};
  std::optional<bool> administrator_answers;  // absent unless there is one master to ask
};

// Returns as soon as the master's count has moved, and otherwise after `patience`.
Liveness read_liveness(const Connection& connection, const Snapshot& snapshot, Duration patience);

// One request to the local port, one to each port that may have a manager, and one to the SA.
struct ManagerPoll {
  enum class LocalLink : std::uint8_t { unanswered, down, up };

  LocalLink local_link = LocalLink::unanswered;  // the rest is known only if it is up
  Lid sm_lid{};                                  // that the local port points at
  std::vector<Manager> managers;
  std::optional<bool> administrator_answers;  // absent if the local port is not set up to ask
};

ManagerPoll poll_managers(const Connection& connection, const Fabric& fabric,
                          const DirectedRoutes& routes, const std::vector<PortRef>& ports);

// Asks the SA, because the ports' tables cannot show this: a master with QoS off leaves the
// previous master's tables in place. Without an answer, the snapshot gets a gap.
std::optional<bool> ask_whether_qos_is_on(const Connection& connection, Snapshot& snapshot);
// Puts the answer in Manager::runs_qos, if the SA has answered other queries. Silence is no gap.
void note_whether_qos_is_on(const Connection& connection, Snapshot& snapshot);

// Whether the gap is that of a port which has IsSM set, and did not answer for its manager.
bool is_of_silent_manager(const Gap& gap);

}  // namespace ibwarden::sweep
