#pragma once

#include "ibwarden/qos/opensm/config.hpp"
#include "ibwarden/rollout/apply.hpp"

// Which OpenSMs a rollout is about, and which files each runs on.
namespace ibwarden::rollout {

struct SiteManager {
  ManagerHost host;
  std::string name;  // its host's
  std::string opensm_conf;
  std::optional<ManagerProcess> process;
  std::optional<Manager> seen;         // on the fabric; its port is not valid in other snapshots
  std::vector<ManagerProcess> others;  // on its machine

  std::string folder() const;
  qos::opensm::Startup startup() const;
};

// Whatever user or domain either has.
bool is_one_host(std::string_view a, std::string_view b);

// What a plan must say, and whether it is a reason not to carry that plan out.
struct Caution {
  Finding finding;
  std::optional<Problem> refusal;
};

using Cautions = std::vector<Caution>;

Caution& add_caution(Cautions& cautions, const Rule& rule, Places where, std::string message);

// In the finding's own words.
void refuse_for(Caution& caution, FilePlace where);

struct Site {
  std::vector<SiteManager> managers;  // the master first
  Cautions cautions;
};

// Throws Error if a manager's file cannot be told, or a standby's host does not answer.
Site find_site(const RolloutOptions& options, const Controls& controls);

// The process of the snapshot's master, if that is on this host. On a simulator every host is this
// one, unless the one that we are attached to has a manager of its own.
std::optional<ManagerProcess> master_process(const std::vector<ManagerProcess>& processes,
                                             const Snapshot& snapshot,
                                             const std::string& simulator);

// The manager's files as they will be with `changes`. opensm.conf is empty if there is none.
qos::opensm::Files files_of(const SiteManager& manager, const FileSet& changes = {});

// Empty if nothing is known to have started it.
std::string restart_command(const SiteManager& manager, bool in_lab);

}  // namespace ibwarden::rollout
