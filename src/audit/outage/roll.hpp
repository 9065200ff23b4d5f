#pragma once

#include <set>
#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden::audit::outage {

// The hosts of some ports, by name.
class HostRoll {
 public:
  HostRoll(const Fabric& fabric, const std::set<PortRef>& ports);

  std::vector<std::string> names() const { return {names_.begin(), names_.end()}; }
  // Adapters and routers whose descriptions name no host.
  const std::set<NodeId>& nameless() const { return nameless_; }
  bool is_one() const { return names_.size() + nameless_.size() == 1; }

  // A host list for scontrol. It leaves out domains, and any name that scontrol or a shell would
  // expand.
  std::string host_list() const;
  // How many hosts and nameless adapters that list lacks.
  std::size_t unlisted() const;
  // "3 hosts and 1 unnamed adapter".
  std::string counted() const;

 private:
  std::set<std::string> names_;
  std::set<NodeId> nameless_;
};

}  // namespace ibwarden::audit::outage
