#pragma once

#include "ibwarden/qos/opensm/config.hpp"
#include "ibwarden/rollout/apply.hpp"

// Which OpenSMs a rollout is about, and which files each runs on.
namespace ibwarden::rollout {

struct SiteManager {
  ManagerHost host;
  std::string name;  // the name of its host
  std::string opensm_conf;
  std::optional<ManagerProcess> process;
  std::optional<Manager> seen;         // on the fabric; its port is not valid in other snapshots
  std::vector<ManagerProcess> others;  // the other OpenSMs on its machine

  std::string folder() const;
  qos::opensm::Startup startup() const;
};

// Compares two host names, ignoring any user or domain in them.
bool is_one_host(std::string_view a, std::string_view b);

// What a plan must say, and whether it is a reason not to carry that plan out.
struct Caution {
  Finding finding;
  std::optional<Problem> refusal;
};

using Cautions = std::vector<Caution>;

Caution& add_caution(Cautions& cautions, const Rule& rule, Places where, std::string message);

// Makes the caution a reason to refuse, with its finding's message and fix.
void refuse_for(Caution& caution, FilePlace where);

struct Site {
  std::vector<SiteManager> managers;  // the master first
  Cautions cautions;
};

// Throws Error if a manager's file cannot be identified, or a standby's host does not answer.
Site find_site(const RolloutOptions& options, const Controls& controls);

// The process of the snapshot's master, if that is on this host. On a simulator every manager runs
// on this machine, so the master counts as local unless the simulated host that we are attached to
// runs a standby.
std::optional<ManagerProcess> master_process(const std::vector<ManagerProcess>& processes,
                                             const Snapshot& snapshot,
                                             const std::string& simulator);

// The manager's files as they will be with `changes`. opensm.conf is empty if there is none.
qos::opensm::Files files_of(const SiteManager& manager, const FileSet& changes = {});

// The command that restarts the manager. Empty if it is not known how the manager was started.
std::string restart_command(const SiteManager& manager, bool in_lab);

}  // namespace ibwarden::rollout
