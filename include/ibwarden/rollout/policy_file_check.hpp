#pragma once

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/drift.hpp"
#include "ibwarden/rollout/manager_process.hpp"

// What `qos check` can see on the master's host, and nowhere else.
namespace ibwarden::rollout {

// The master's process, if it runs on this host.
std::optional<ManagerProcess> find_local_master(const Snapshot& snapshot);
// The same for a snapshot without managers. It finds the master by the SM LID in the local port.
std::optional<ManagerProcess> presumed_local_master(const Snapshot& snapshot);

// That master's files, or nothing if this user may not read them.
std::optional<qos::opensm::Config> config_of(const ManagerProcess& master);

// The SA's answers are a sample of the rules. This compares the rules themselves.
void compare_policy_files(const qos::drift::Intent& intent, const qos::opensm::Config& master,
                          Report& report);

}  // namespace ibwarden::rollout
