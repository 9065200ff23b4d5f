#pragma once

#include <chrono>
#include <list>

#include "ibsim.hpp"
#include "ibwarden/lab/manager_plan.hpp"

namespace ibwarden::lab {

// One OpenSM on the twin. Whatever its file says, it keeps its log, cache and dumps in `folder`.
class LabManager {
 public:
  LabManager(Ibsim& ibsim, const Fabric& fabric, ManagerPlan plan, std::string folder);

  PortRef port() const { return plan_.port; }
  std::optional<pid_t> pid();  // while it runs
  Log& log() { return log_; }

  // Returns when it has brought the subnet up, or stands by.
  void start();
  // Kills it, as a crash would.
  void stop();

 private:
  Ibsim& ibsim_;
  const Fabric& fabric_;
  ManagerPlan plan_;
  std::string folder_;
  Log log_;
  std::optional<os::Process> process_;
};

inline constexpr std::string_view kSubnetUp = "SUBNET UP";

// Starts the manager with the highest priority first, since a handover can hang on ibsim. That
// manager's files go in `folder` itself. Throws Error if two are on one node.
std::list<LabManager> start_managers(Ibsim& ibsim, const Fabric& fabric,
                                     std::vector<ManagerPlan> plans, const std::string& folder);

}  // namespace ibwarden::lab
