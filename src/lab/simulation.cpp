#include "ibwarden/lab/simulation.hpp"

#include <csignal>
#include <cstdlib>

#include "control.hpp"
#include "faults.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/signals.hpp"

namespace ibwarden::lab {

int run_on_twin(const Twin& twin, const std::vector<ManagerPlan>& managers,
                const std::vector<std::string>& command) {
  using namespace std::chrono_literals;
  const Fabric& fabric = twin.snapshot.fabric;
  const os::ScratchFolder folder;
  Ibsim ibsim(twin.snapshot, folder.path());
  std::list<LabManager> running = start_managers(ibsim, fabric, managers, folder.path());
  Faults faults(fabric, ibsim, running);
  const Control control(folder.path());

  Environment environment = ibsim.client_environment();
  // Unless it is told a node, ibsim's library warns in every program about the node that it chose.
  // A SIM_HOST from an outer lab would name a node of another fabric.
  if (std::getenv("SIM_HOST") == nullptr || std::getenv(kLabVariable) != nullptr) {
    const PortRef local = twin.snapshot.origin.local_port.value();
    environment.emplace_back("SIM_HOST", ibsim_label(fabric.node(local.node)));
  }
  environment.emplace_back(kLabVariable, folder.path());
  if (const auto master = running.empty() ? std::nullopt : running.front().pid()) {
    environment.emplace_back("IBWARDEN_LAB_SM_PID", std::to_string(*master));
  }
  os::Process process({.argv = command, .environment = environment});
  // Ctrl-C reaches the command too, which must handle it itself: it may be a shell, or rolling
  // back.
  const auto before = std::signal(SIGINT, SIG_IGN);
  while (!process.poll()) {
    control.serve(5ms, [&](const Injection& injection) { return faults.carry_out(injection); });
    os::throw_if_interrupted();
  }
  std::signal(SIGINT, before);
  return process.wait();
}

}  // namespace ibwarden::lab
