#include "ibwarden/verify/contention.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::verify {
namespace {

using Outputs = std::vector<PortRef>;

// No forwarding table is needed for a host that is cabled to the switch itself.
bool leads_to(const Snapshot& snapshot, PortRef port, PortRef host) {
  return snapshot.fabric.port(host).peer == port ||
         KnownTable(snapshot, port.node).output(snapshot.fabric.lid(host)) == port.port;
}

double capacity_of(const Fabric& fabric, PortRef port) {
  return fabric.link_at(port).rate.bits_per_second();
}

// What reaches each port. Routes to one receiver form a tree, so a port's feeders are distinct.
double offered_to(const Fabric& fabric, const std::map<PortRef, std::set<PortRef>>& feeders,
                  PortRef port) {
  if (!feeders.contains(port)) return capacity_of(fabric, port);
  double offered = 0;
  for (const PortRef feeder : feeders.at(port)) {
    offered += std::min(offered_to(fabric, feeders, feeder), capacity_of(fabric, feeder));
  }
  return offered;
}

// "HCA-3" is not a name that the host knows the device by, but its GUID is.
std::string exact_address(const Fabric& fabric, PortRef port) {
  const HostAddress address = address_of(fabric, port).value();
  if (!address.device.empty()) return to_string(address);
  return to_string(
      HostAddress{address.name, to_string(fabric.node(port.node).guid), number(port.port)});
}

std::vector<PortRef> named_hosts(const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const NodeId id : fabric.ids()) {
    if (fabric.node(id).is_switch()) continue;
    for (const PortRef port : fabric.ports_of(id)) {
      if (address_of(fabric, port)) ports.push_back(port);
    }
  }
  return ports;
}

// Each sender enters the switch by another port, so that their flows meet nowhere earlier.
std::vector<Outputs> routes_that_contend(const Snapshot& snapshot,
                                         const std::vector<PortRef>& hosts, PortRef port,
                                         PortRef receiver) {
  std::vector<Outputs> routes;
  std::set<PortRef> ways_in;
  for (const PortRef sender : hosts) {
    if (sender.node == receiver.node) continue;
    const auto route = route_between(snapshot, sender, receiver);
    if (!route) continue;
    const auto at = std::ranges::find(*route, port);
    if (at == route->end() || !ways_in.insert(*(at - 1)).second) continue;
    routes.push_back(*route);
    if (contended_port(snapshot.fabric, routes) == port) return routes;
  }
  return {};
}

Report suggestion(const Fabric& fabric, PortRef port, const std::vector<Outputs>& routes,
                  PortRef receiver) {
  Report report;
  text::Json::Array senders;
  std::string options;
  for (const Outputs& route : routes) {
    const std::string sender = exact_address(fabric, route.front());
    senders.emplace_back(sender);
    options += "--sender " + sender + " ";
  }
  const std::string receiving = exact_address(fabric, receiver);
  const std::string node = fabric.node(port.node).name();
  report.headlines = {fmt::format("The traffic of these hosts competes at {} port {} ({}):", node,
                                  port.port, text::format_bit_rate(capacity_of(fabric, port))),
                      "  " + options + "--receiver " + receiving};
  report.summary = {{"node", node},
                    {"port", number(port.port)},
                    {"senders", std::move(senders)},
                    {"receiver", receiving}};
  return report;
}

bool contend_for_certain(const Snapshot& snapshot, const std::vector<Outputs>& routes, PortRef port,
                         PortRef receiver, packets::Choices& choices) {
  std::vector<PortRef> senders;
  senders.reserve(routes.size());
  for (const Outputs& route : routes) senders.push_back(route.front());
  return meeting_of(snapshot, senders, receiver, choices).value().contended == port;
}

std::vector<NotChecked> doubts_about_routes(const Snapshot& snapshot,
                                            const packets::Choices& choices) {
  if (choices.adaptive() != 0) return {groups_are_assumed()};
  if (!snapshot.adaptive.empty()) return {};
  return {
      {"adaptive routing",
       "the routes were taken from the forwarding tables, which adaptive routing would override"}};
}

}  // namespace

std::optional<Outputs> route_between(const Snapshot& snapshot, PortRef from, PortRef to) {
  const Route route = presumed_route(snapshot, from, to);
  return route.arrives() ? std::optional(route.outputs()) : std::nullopt;
}

std::optional<PortRef> contended_port(const Fabric& fabric, const std::vector<Outputs>& routes) {
  std::map<PortRef, std::set<PortRef>> feeders;
  for (const Outputs& route : routes) {
    for (std::size_t hop = 1; hop < route.size(); ++hop) feeders[route[hop]].insert(route[hop - 1]);
  }
  const Outputs& first = routes.at(0);
  for (auto port = first.rbegin(); port != first.rend(); ++port) {
    const auto passes = [&](const Outputs& route) { return std::ranges::count(route, *port) != 0; };
    if (!std::ranges::all_of(routes, passes)) break;
    if (*port == first.front() || offered_to(fabric, feeders, *port) > capacity_of(fabric, *port)) {
      return *port;
    }
  }
  return std::nullopt;
}

Report suggest_hosts(const Snapshot& snapshot, PortRef port, LevelSet levels) {
  constexpr unsigned kMostReceiversTried = 64;
  const Fabric& fabric = snapshot.fabric;
  const std::string name = port_name(fabric, port);
  if (!fabric.node(port.node).is_switch()) {
    throw Error(name + " is not a switch port", "to contend an adapter, make it the only sender");
  }
  if (!fabric.port(port).peer)
    throw Error(name + " has no cable", "choose a port that has a cable");
  const std::vector<PortRef> hosts = named_hosts(fabric);
  packets::Choices choices(snapshot, levels);
  bool is_bypassed = false;
  unsigned tried = 0;
  for (const PortRef receiver : hosts) {
    if (!leads_to(snapshot, port, receiver)) continue;
    const std::vector<Outputs> routes = routes_that_contend(snapshot, hosts, port, receiver);
    if (!routes.empty() && contend_for_certain(snapshot, routes, port, receiver, choices)) {
      Report report = suggestion(fabric, port, routes, receiver);
      report.not_checked = doubts_about_routes(snapshot, choices);
      return report;
    }
    is_bypassed |= !routes.empty();
    if (++tried == kMostReceiversTried) break;
  }
  if (is_bypassed) {
    throw Error(
        "adaptive routing may take packets around " + name + ", so no hosts are sure to contend it",
        "choose a port that faces a host, or give a POLICY whose SLs do not adapt; 'ibwarden qos "
        "check' reads this port's tables");
  }
  if (!snapshot.forwarding) {
    throw Error("the snapshot has no forwarding tables, which are needed to load " + name,
                "take one with 'ibwarden discover --routes'");
  }
  throw Error("no set of hosts has routes that can overload " + name,
              "choose another port; only adapters described as 'HOST DEVICE' are considered");
}

}  // namespace ibwarden::verify
