#pragma once

#include <string>
#include <vector>

#include "plan.hpp"

// Putting the old file back is no rollback: a running OpenSM keeps the value of a key that is gone,
// and with QoS off the ports keep the last tables.
namespace ibwarden::rollout {

struct PreviousSettings {
  // The old opensm.conf, with a line for each default that the rollout overrode.
  std::string options;
  std::vector<std::string> keys_left;  // that only a restart returns to their defaults
};

PreviousSettings previous_settings(const Plan& plan);

// For a site that had QoS off: files that write the tables which most ports of each kind held.
qos::opensm::Files files_with_previous_tables(const Plan& plan);

// The ports whose tables differ between the two.
std::vector<PortRef> ports_with_other_tables(const Snapshot& before, const Snapshot& after);

// Whether each difference that a check of `after` found was there before the rollout, as it is now.
bool drifts_only_as_before(const std::vector<qos::drift::Difference>& differences,
                           const Snapshot& before, const Snapshot& after);

}  // namespace ibwarden::rollout
