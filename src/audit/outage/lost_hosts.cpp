#include <algorithm>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/text/strings.hpp"
#include "outage/roll.hpp"
#include "outage/scenario.hpp"

namespace ibwarden::audit::outage {
namespace {

// A router stands alone, as does an adapter that names no host.
std::vector<FabricHost> hosts_and_routers(const Fabric& fabric) {
  std::vector<FabricHost> hosts = hosts_of(fabric);
  std::ranges::stable_partition(hosts, [](const FabricHost& host) { return !host.name.empty(); });
  for (const NodeId id : fabric.ids()) {
    if (fabric.node(id).type == NodeType::router) hosts.push_back({"", {id}});
  }
  return hosts;
}

struct HostFate {
  std::vector<PortRef> lost;  // of the chosen ports
  std::size_t ports = 0;
  std::size_t kept = 0;
};

// A port that carries no data today does not keep its host on the fabric.
HostFate fate_of_host(const Scenario& scenario, const FabricHost& host) {
  std::vector<PortRef> ports;
  for (const NodeId id : host.adapters) {
    for (const PortRef port : scenario.before.ports_of(id)) {
      if (scenario.before.port(port).peer) ports.push_back(port);
    }
  }
  const auto is_active = [&](PortRef port) {
    return scenario.before.port(port).state == PortState::active;
  };
  const bool has_active = std::ranges::any_of(ports, is_active);
  HostFate fate{.ports = ports.size()};
  for (const PortRef port : ports) {
    if (scenario.aftermath.keeps(port)) {
      fate.kept += is_active(port) || !has_active ? 1 : 0;
    } else if (scenario.chosen.contains(port)) {
      fate.lost.push_back(port);
    }
  }
  return fate;
}

}  // namespace

LostPorts check_hosts(const Scenario& scenario, Report& report) {
  const Fabric& fabric = scenario.before;
  LostPorts lost;
  Places cut_off;
  Places weakened;
  for (const FabricHost& host : hosts_and_routers(fabric)) {
    const HostFate fate = fate_of_host(scenario, host);
    for (const PortRef port : fate.lost) {
      if (fate.kept == 0) {
        lost.of_cut_off_hosts.insert(port);
        add_cable(cut_off, fabric, port);
      } else {
        lost.of_other_hosts.insert(port);
        add_cable(weakened, fabric, port,
                  fmt::format("the host keeps {} of {} ports", fate.kept, fate.ports));
      }
    }
  }
  if (!cut_off.empty()) {
    report.add(rules::outage_cut_off, std::move(cut_off),
               HostRoll(fabric, lost.of_cut_off_hosts).counted() + " would be cut off");
  }
  if (!weakened.empty()) {
    report.add(rules::outage_adapters_lost, std::move(weakened),
               fmt::format("{} would lose {}, but would keep other ports",
                           HostRoll(fabric, lost.of_other_hosts).counted(),
                           text::counted(lost.of_other_hosts.size(), "port")));
  }
  return lost;
}

}  // namespace ibwarden::audit::outage
