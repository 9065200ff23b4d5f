#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/ids.hpp"
#include "ibwarden/qos/opensm/options.hpp"

// The OpenSMs that run on a machine, as /proc shows them.
namespace ibwarden::rollout {

struct ManagerProcess {
  unsigned pid = 0;
  std::uint64_t started = 0;  // in the kernel's ticks; guards against a pid being reused
  std::string opensm_conf;    // an absolute path, at which there may be no file
  qos::opensm::Startup startup;
  std::optional<Guid> port;
  std::string unit;       // the systemd unit that runs it, if any
  std::string simulator;  // the name of ibsim's socket; empty on a real fabric
  bool confined = false;  // as in a container: its paths name other files than ours
  bool of_ufm = false;
};

struct KernelFolders {
  std::string proc = "/proc";
  std::string sys = "/sys";
};

std::vector<ManagerProcess> find_manager_processes(const KernelFolders& kernel = {});

// The simulator that this program is attached to, or empty. Only an OpenSM whose `simulator` equals
// this can serve our subnet.
std::string own_simulator();
bool is_in_lab();

// How the local OpenSMs that use this file were started. It is the default if there are none, or if
// they were started differently.
qos::opensm::Startup startup_on(const std::string& opensm_conf);

// Whether two paths on this machine name one file, or would if it were there.
bool is_same_path(const std::string& a, const std::string& b);
bool is_ufm_path(const std::string& path);

}  // namespace ibwarden::rollout
