#pragma once

#include <map>
#include <set>

#include "ibwarden/os/clock.hpp"
#include "plan.hpp"

namespace ibwarden::rollout {

struct ManagerGone : Error {
  using Error::Error;
};

// Makes the managers read their files, and checks that they are still running afterwards.
class Reloader {
 public:
  Reloader(const RolloutOptions& options, const Controls& controls, Report& report)
      : options_(options), controls_(controls), report_(report) {}

  // Each returns why it failed, or nothing. reload() uses --reload-with if it was given. hang_up()
  // uses it only if the process is not known.
  std::string reload(const SiteManager& manager);
  std::string hang_up(const SiteManager& manager);

  // Throws ManagerGone, and reports it, if it had a process and now has none. A command may be a
  // restart, so after one it first waits a few seconds.
  void require_running(const SiteManager& manager);

 private:
  std::string run_command(const SiteManager& manager);
  [[noreturn]] void report_gone(const SiteManager& manager);

  const RolloutOptions& options_;
  const Controls& controls_;
  Report& report_;
  std::map<const SiteManager*, os::Clock::time_point> back_by_;
  std::set<const SiteManager*> reported_gone_;
};

}  // namespace ibwarden::rollout
