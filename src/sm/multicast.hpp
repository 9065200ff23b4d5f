#pragma once

#include <set>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/mad/multicast.hpp"
#include "reach.hpp"

// Who is in which multicast group. The switches' tables say whom to ask about, and the SA has the
// last word, because a new master leaves the old one's entries in the switches.
namespace ibwarden::sm {

struct GroupMembers {
  mad::Group group;
  std::set<Guid> members;    // port GUIDs, as in the next
  std::set<Guid> forwarded;  // the members that their switch sends the group's packets to
};

// Of a snapshot with a master and with the hosts' partitions. What goes unanswered becomes a gap
// in it, and what the SA will not describe is listed as not checked.
std::vector<GroupMembers> read_groups(const Connection& connection, Snapshot& snapshot);

// How a group differs now from what it was.
struct GroupLoss {
  const GroupMembers* was = nullptr;
  std::optional<mad::Group> now;  // absent if it is gone
  std::vector<PortRef> absent;    // of the newer snapshot, as in the next
  std::vector<PortRef> unforwarded;
};

// Asks about each of the old members that is still in the fabric. Groups that are whole are left
// out.
std::vector<GroupLoss> find_losses(const Connection& connection,
                                   const std::vector<GroupMembers>& before, Snapshot& after);

// Whether the loss fails a drill, and so is worth waiting to see mended.
bool is_serious(const GroupLoss& loss);

// Polls for one absent member, whatever the size of the fabric, until it is back or time is up.
void await_rejoin(const Connection& connection, const Snapshot& after, const GroupLoss& loss,
                  Instant deadline);

void report_losses(const std::vector<GroupLoss>& losses, const Snapshot& after, Report& report);

}  // namespace ibwarden::sm
