#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ibwarden/qos/drift.hpp"

// Putting the old file back does not undo a change: a running OpenSM keeps the value of a key that
// is gone, and with QoS off the ports keep the last tables.
namespace ibwarden::rollout {

using Settings = std::map<std::string, std::string>;  // by the keys of opensm.conf

// What the fabric showed at one time, and the files did not say.
struct RunningState {
  Settings settings;
  std::string tables;  // the lines that write what most ports of each kind held
};

// `master` is what the master's files and command line say.
RunningState running_state(const Snapshot& snapshot, const qos::opensm::Options& master);

// The keys whose last line differs between the two texts of opensm.conf.
std::vector<std::string> changed_keys(std::string_view from, std::string_view to);

struct PreviousSettings {
  // The old opensm.conf, with a line for each value that OpenSM would not return to by itself.
  std::string options;
  std::vector<std::string> keys_assumed;  // missing from `then`, so given OpenSM's default
  std::vector<std::string> keys_left;     // only a restart returns these to their defaults
};

// The settings that lead from `present` back to `old`. The fabric showed the values `then` under
// the old files, and shows the values `now` at present.
PreviousSettings previous_settings(const qos::opensm::Files& old, std::string_view present,
                                   const Settings& then, const Settings& now);

// What the files say, and for what they leave out, what the fabric showed.
qos::drift::Intent intent_as_then(qos::opensm::Files files, const Settings& then);

// For a state that had QoS off: files that make OpenSM write these tables, and answer path queries
// as it did then.
qos::opensm::Files files_that_write(qos::opensm::Files old, const std::string& tables,
                                    const std::string& policy_path);

// Whether a policy can set this key on every manager alike.
bool is_qos_key(std::string_view key);
// `present`, with the lines of some keys as `source` has them. If the two agree on all other lines,
// that is `source` itself.
std::string with_keys_from(const std::string& present, const std::string& source,
                           const std::function<bool(std::string_view)>& is_taken);

// The ports whose tables differ between the two.
std::vector<PortRef> ports_with_other_tables(const Snapshot& before, const Snapshot& after);
// One end of each link whose number of lanes differs between the two.
std::vector<PortRef> ports_with_other_lanes(const Snapshot& before, const Snapshot& after);

// Whether each difference that a check of `after` found was there before the rollout, as it is now.
bool drifts_only_as_before(const std::vector<qos::drift::Difference>& differences,
                           const Snapshot& before, const Snapshot& after);

}  // namespace ibwarden::rollout
