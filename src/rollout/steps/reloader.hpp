#pragma once

#include <map>
#include <set>

#include "ibwarden/os/clock.hpp"
#include "plan.hpp"

namespace ibwarden::rollout {

struct ManagerGone : Error {
  using Error::Error;
};

// Makes the managers read their files, and sees that they outlive it.
class Reloader {
 public:
  Reloader(const RolloutOptions& options, const Controls& controls, Report& report)
      : options_(options), controls_(controls), report_(report) {}

  // Each returns why it failed, or nothing. The first uses --reload-with if there is one, and the
  // second only if the process is not known.
  std::string reload(const SiteManager& manager);
  std::string hang_up(const SiteManager& manager);

  // Throws ManagerGone, and reports it, if it had a process and now has none. After a command,
  // which may be a restart, that takes a few seconds.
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
