#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"

// What changed between two snapshots of one fabric. A NodeId means something only in its own
// snapshot: members called `before`, removed or unseen refer to the older snapshot, and the rest to
// the newer.
namespace ibwarden::audit {

template <typename T>
struct Change {
  T before;
  T after;
};

// One end, `a` of both links, stayed in its port.
struct LinkMove {
  Link before;
  Link after;
};

// A manager that came, went, or changed its state or priority.
using ManagerChange = Change<std::optional<Manager>>;

// The ports at which one setting or table changed in one way.
struct SettingChange {
  enum class Kind : std::uint8_t { state, qos, partitions, adaptive, manager };

  Kind kind{};
  std::string what;  // "MTU", "the low-priority arbitration table"
  Change<std::string> value;
  std::vector<PortRef> ports;  // for adaptive routing, port 0 of each switch
};

struct Diff {
  // For each node of the older snapshot, the same node or its replacement in the newer.
  std::vector<std::optional<NodeId>> successors;

  std::vector<NodeId> nodes_added;
  std::vector<NodeId> nodes_removed;
  std::vector<Change<NodeId>>
      nodes_replaced;  // another GUID, with the same name or in the same place
  std::vector<Change<NodeId>> nodes_renamed;

  // These hold the cables of added and removed nodes too.
  std::vector<Link> links_added;
  std::vector<Link> links_removed;
  std::vector<LinkMove> links_moved;
  std::vector<Change<Link>> links_slowed;  // this and the next include moved links
  std::vector<Change<Link>> links_sped_up;

  std::vector<Change<PortRef>> lids_changed;  // or their LMC
  std::optional<Change<PortRef>> master_changed;
  std::vector<ManagerChange> managers_changed;
  std::vector<SettingChange> settings_changed;

  // Not changes: the newer snapshot could not see whether these are still there...
  std::vector<NodeId> nodes_unseen;
  std::vector<Link> links_unseen;
  // ...and the older could not see whether these were there already.
  std::vector<NodeId> nodes_first_seen;
  std::vector<Link> links_first_seen;
  // What could not be compared, because one snapshot or both lack it.
  std::vector<NotChecked> not_compared;

  // Nothing is known to have changed.
  bool empty() const;
};

// Time and memory are linear in the size of the fabric.
Diff compare(const Snapshot& before, const Snapshot& after);

// Adds a finding for each kind of change, and what was not compared. It leaves `complete` alone.
void add_findings(Report& report, const Diff& diff, const Snapshot& before, const Snapshot& after);

// The whole report of `ibwarden diff`. It is incomplete if either snapshot is.
Report diff_report(const Snapshot& before, const Snapshot& after);

}  // namespace ibwarden::audit
