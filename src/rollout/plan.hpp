#pragma once

#include "files/backups.hpp"
#include "managers/site.hpp"
#include "managers/succession.hpp"

namespace ibwarden::rollout {

struct RestartReason {
  Places where;
  std::string why;
};

// The change from one manager's present files to its new files.
struct Change {
  SiteManager manager;
  qos::opensm::Files old_files;
  qos::drift::Intent old_intent;
  qos::opensm::Files new_files;
  qos::drift::Intent new_intent;
  FileSet to_install;              // opensm.conf, the policy file, then any others
  FileSet to_restore;              // the same paths, as they were
  bool ends_without_conf = false;  // remove the new opensm.conf once OpenSM has read it
  bool has_ha_settings = false;
  std::optional<Unfinished> unfinished;
  RunningState running;
  // complete_plan() adds these.
  std::optional<std::uint8_t> new_priority;  // if the manager answers on the fabric
  std::vector<RestartReason> restarts;

  bool has_new_files() const { return to_install != to_restore; }
  bool changes_qos() const;
  bool changes_partitions() const;
  // If false, the site manages the partitions itself, and a difference in them does not stop the
  // rollout.
  bool sets_partitions() const { return changes_partitions() || new_intent.members; }
  bool changes_priority() const { return new_priority && *new_priority != manager.seen->priority; }
  // Whether the manager may be running on something else than the new files.
  bool is_due() const { return has_new_files() || unfinished || changes_priority(); }
};

inline FilePlace conf_of(const Change& change) {
  return {change.manager.host.shown(change.manager.opensm_conf)};
}

struct Plan {
  std::vector<Change> changes;  // the master's first
  Snapshot before;
  Cautions cautions;
  Backup::Kind kind = Backup::Kind::apply;
  std::string policy;                         // its name
  std::optional<qos::opensm::File> bindings;  // to store beside it
  // The master runs on these first, when the new files turn QoS off and so write no tables.
  std::optional<qos::opensm::Files> interim;
  std::optional<Succession> succession;  // if the master is known

  const Change& master() const { return changes.front(); }
  // Whether the manager keeps its present priority until all have their new files.
  bool is_late(const Change& change) const;
  // The files, with the priority that it has until then.
  FileSet with_first_priority(const Change& change, FileSet files) const;
};

// With the managers' files and the fabric as they are. Each change still lacks its new files.
Plan start_plan(Site site, const Controls& controls);
// Gives a change its `to_install`. Throws Error if the files have changed since start_plan().
void set_new_files(Change& change, FileSet files);
// Works out what follows from the new files.
void complete_plan(Plan& plan, const RolloutOptions& options, const Controls& controls);

// The difference, and what it will disturb or leave undone.
Report describe(const Plan& plan);

// Who gains or loses which partition.
void describe_memberships(const Plan& plan, Report& report);

// The ports whose number of lanes is not what these options give.
std::vector<PortRef> ports_changing_lanes(const qos::opensm::Options& options,
                                          const Fabric& fabric);

// The reasons why SIGHUP is not enough. Only the master's reasons depend on the ports.
std::vector<RestartReason> restart_reasons(const Change& change, const Snapshot* ports);

// Throws Error unless the files are still as `to_restore` has them.
void refuse_if_edited(const Change& change);

}  // namespace ibwarden::rollout
