#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ibwarden/mad/multicast.hpp"
#include "ibwarden/sweep/connection.hpp"

// Who is in which multicast group. The switches' tables give the candidates, and the SA confirms
// each, because a new master leaves the old master's entries in the switches.
namespace ibwarden::sweep {

struct GroupMembers {
  mad::Group group;
  std::set<Guid> members;    // both sets hold port GUIDs
  std::set<Guid> forwarded;  // the members that their switch sends the group's packets to
};

// The snapshot must have a master and the hosts' P_Key tables. What goes unanswered becomes a gap
// in it, and what the SA will not describe is listed as not checked.
std::vector<GroupMembers> read_groups(const Connection& connection, Snapshot& snapshot);

// Reads the broadcast group of the default partition, and of each partition that a path in the
// snapshot was found in. Fills in Snapshot::broadcast_groups.
void read_broadcast_groups(const Connection& connection, Snapshot& snapshot);

// What has become of a group.
struct GroupState {
  const GroupMembers* was = nullptr;
  std::optional<mad::Group> now;
  bool is_gone = false;         // as the SA says, rather than unanswered
  std::vector<PortRef> absent;  // both lists refer to the newer snapshot
  std::vector<PortRef> unforwarded;
};

// Asks about each group, and each of its old members that is still in the fabric.
std::vector<GroupState> read_groups_again(const Connection& connection,
                                          const std::vector<GroupMembers>& before, Snapshot& after);

// Polls for one absent member, whatever the size of the fabric, until it is back or time is up.
void await_rejoin(const Connection& connection, const Snapshot& after, const GroupState& group,
                  Instant deadline);

}  // namespace ibwarden::sweep
