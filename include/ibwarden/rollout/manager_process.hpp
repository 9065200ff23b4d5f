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
  std::uint64_t started = 0;  // in the kernel's ticks; it tells a process from a later one's pid
  std::string opensm_conf;    // an absolute path, at which there may be no file
  qos::opensm::Startup startup;
  std::optional<Guid> port;
  std::string unit;       // systemd's, if one is there for OpenSM
  std::string simulator;  // the name of ibsim's socket; empty on a real fabric
  bool confined = false;  // as in a container: its paths name other files than ours
  bool of_ufm = false;
};

struct KernelFolders {
  std::string proc = "/proc";
  std::string sys = "/sys";
};

std::vector<ManagerProcess> find_manager_processes(const KernelFolders& kernel = {});

// The simulator that this program is attached to, or empty. Only processes on the same one, or on
// none if this is on none, can serve its subnet.
std::string own_simulator();
bool is_in_lab();

// Of the OpenSMs that run on this file here, if there are any and they were started alike.
qos::opensm::Startup startup_on(const std::string& opensm_conf);

// Whether two paths on this machine name one file, or would if it were there.
bool is_same_path(const std::string& a, const std::string& b);
bool is_ufm_path(const std::string& path);

}  // namespace ibwarden::rollout
