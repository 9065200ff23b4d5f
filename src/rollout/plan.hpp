#pragma once

#include "ibwarden/qos/drift.hpp"
#include "ibwarden/qos/emit.hpp"
#include "installation.hpp"

namespace ibwarden::rollout {

// A change from a site's files to a policy's, on one fabric.
struct Plan {
  qos::opensm::Files old_files;
  qos::drift::Intent old_intent;
  qos::opensm::Files new_files;
  qos::drift::Intent new_intent;
  FileSet to_install;  // opensm.conf, the policy file, then the classes' environment files
  FileSet to_restore;  // the same paths, as they were
  Snapshot before;
  std::vector<Finding> lint;  // the warnings and errors on the new files
};

// Throws Error if the files would harm the fabric, or OpenSM would discard them.
Plan make_plan(const qos::Policy& policy, const qos::opensm::Files& site, Snapshot before);

// The difference, and what it will disturb or leave undone.
Report describe(const Plan& plan);

// The ports whose number of lanes is not what these options give.
std::vector<PortRef> ports_changing_lanes(const qos::opensm::Options& options,
                                          const Fabric& fabric);

// The keys whose last line differs between the two.
std::vector<std::string> changed_keys(const qos::opensm::Options& from,
                                      const qos::opensm::Options& to);

}  // namespace ibwarden::rollout
