#include "outage/roll.hpp"

#include <algorithm>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit::outage {

HostRoll::HostRoll(const Fabric& fabric, const std::set<PortRef>& ports) {
  for (const PortRef port : ports) {
    const Node& node = fabric.node(port.node);
    std::string name = is_host_adapter(node) ? own_host_of(node) : "";
    if (name.empty()) {
      nameless_.insert(port.node);
    } else {
      names_.insert(std::move(name));
    }
  }
}

std::string HostRoll::host_list() const {
  std::vector<std::string> listed;
  for (const std::string& name : names_) {
    if (is_safe_for_slurm(name)) listed.push_back(slurm_name(name));
  }
  return as_host_list(listed);
}

std::size_t HostRoll::unlisted() const {
  return nameless_.size() + names_.size() - std::ranges::count_if(names_, is_safe_for_slurm);
}

std::string HostRoll::counted() const {
  std::string hosts = text::counted(names_.size(), "host");
  if (nameless_.empty()) return hosts;
  const std::string adapters = text::counted(nameless_.size(), "unnamed adapter");
  return names_.empty() ? adapters : hosts + " and " + adapters;
}

}  // namespace ibwarden::audit::outage
