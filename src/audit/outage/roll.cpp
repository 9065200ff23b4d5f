#include "outage/roll.hpp"

#include <algorithm>
#include <cctype>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit::outage {
namespace {

// An IPv4 address has no domain.
std::string slurm_name(const std::string& host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string::npos;
  return is_address ? host : host.substr(0, host.find('.'));
}

// Any host can write its own description, and to scontrol "ALL" is every node.
bool can_be_listed(const std::string& host) {
  const std::string name = slurm_name(host);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  return !name.empty() && !name.starts_with('-') && std::ranges::all_of(name, is_plain) &&
         !text::equal_ignoring_case(name, "all");
}

}  // namespace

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
    if (can_be_listed(name)) listed.push_back(slurm_name(name));
  }
  return as_host_list(listed);
}

std::size_t HostRoll::unlisted() const {
  return nameless_.size() + names_.size() - std::ranges::count_if(names_, can_be_listed);
}

std::string HostRoll::counted() const {
  std::string hosts = text::counted(names_.size(), "host");
  if (nameless_.empty()) return hosts;
  const std::string adapters = text::counted(nameless_.size(), "unnamed adapter");
  return names_.empty() ? adapters : hosts + " and " + adapters;
}

}  // namespace ibwarden::audit::outage
