#include "ibwarden/verify/contention.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/fabric/select.hpp"
#include "ibwarden/os/launcher.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::verify {
namespace {

using Route = std::vector<PortRef>;

std::optional<PortNumber> next_hop(const Snapshot& snapshot, NodeId at, PortRef to) {
  const Port& target = snapshot.fabric.port(to);
  if (snapshot.forwarding && snapshot.forwarding->contains(at)) {
    const ForwardingTable& table = snapshot.forwarding->at(at);
    if (number(target.lid) >= table.size()) return std::nullopt;
    return table[number(target.lid)];
  }
  // A switch's own hosts need no table.
  if (target.peer && target.peer->node == at) return target.peer->port;
  return std::nullopt;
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

// rdma-ndd describes an adapter as "HOST DEVICE". What is returned is safe to paste into a shell.
std::optional<Host> host_of(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  if (node.type != NodeType::adapter || node.is_aggregation_node() || !fabric.port(port).peer) {
    return std::nullopt;
  }
  Host host = {host_name(node)};
  const auto words = text::split(text::trim(node.description), ' ');
  if (words.size() == 2 && !words[1].starts_with("HCA-")) {
    host = {host.name, std::string(words[1]), number(port.port)};
  }
  try {
    os::check_host_name(host.name + host.device);
    return !host.name.empty() && parse_host(to_string(host)) == host ? std::optional(host)
                                                                     : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<PortRef> named_hosts(const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const NodeId id : fabric.ids()) {
    if (fabric.node(id).is_switch()) continue;
    for (const PortRef port : fabric.ports_of(id)) {
      if (host_of(fabric, port)) ports.push_back(port);
    }
  }
  return ports;
}

// Each sender enters the switch by another port, so that their flows meet nowhere earlier.
std::vector<Route> routes_that_contend(const Snapshot& snapshot, const std::vector<PortRef>& hosts,
                                       PortRef port, PortRef receiver) {
  std::vector<Route> routes;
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

Report suggestion(const Fabric& fabric, PortRef port, const std::vector<Route>& routes,
                  PortRef receiver) {
  Report report;
  text::Json::Array senders;
  std::string options;
  for (const Route& route : routes) {
    const std::string sender = to_string(host_of(fabric, route.front()).value());
    senders.emplace_back(sender);
    options += "--sender " + sender + " ";
  }
  const std::string receiving = to_string(host_of(fabric, receiver).value());
  const std::string node = fabric.node(port.node).name();
  report.headlines = {fmt::format("These hosts contend {} port {} ({}):", node, port.port,
                                  text::format_bit_rate(capacity_of(fabric, port))),
                      "  " + options + "--receiver " + receiving};
  report.summary = {{"node", node},
                    {"port", number(port.port)},
                    {"senders", std::move(senders)},
                    {"receiver", receiving}};
  report.not_checked.push_back(
      {"adaptive routing", "the routes are those of the forwarding tables, which it overrides"});
  return report;
}

}  // namespace

std::optional<Route> route_between(const Snapshot& snapshot, PortRef from, PortRef to) {
  constexpr std::size_t kMostHops = 64;
  const Fabric& fabric = snapshot.fabric;
  for (Route route = {from}; route.size() < kMostHops;) {
    const auto arrival = fabric.port(route.back()).peer;
    if (arrival == to) return route;
    if (!arrival || !fabric.node(arrival->node).is_switch()) break;
    const auto output = next_hop(snapshot, arrival->node, to);
    if (!output || !fabric.node(arrival->node).has_port(*output)) break;
    route.push_back({arrival->node, *output});
  }
  return std::nullopt;
}

std::optional<PortRef> contended_port(const Fabric& fabric, const std::vector<Route>& routes) {
  std::map<PortRef, std::set<PortRef>> feeders;
  for (const Route& route : routes) {
    for (std::size_t hop = 1; hop < route.size(); ++hop) feeders[route[hop]].insert(route[hop - 1]);
  }
  const Route& first = routes.at(0);
  for (auto port = first.rbegin(); port != first.rend(); ++port) {
    const auto passes = [&](const Route& route) { return std::ranges::count(route, *port) != 0; };
    if (!std::ranges::all_of(routes, passes)) break;
    if (*port == first.front() || offered_to(fabric, feeders, *port) > capacity_of(fabric, *port)) {
      return *port;
    }
  }
  return std::nullopt;
}

std::optional<PortRef> find_host(const Fabric& fabric, const Host& host) {
  const auto short_name = [](const std::string& name) {
    const std::string without_user = name.substr(name.find('@') + 1);
    return text::lower(without_user.substr(0, without_user.find('.')));
  };
  std::vector<PortRef> found = named_hosts(fabric);
  std::erase_if(found, [&](PortRef port) {
    const Host described = host_of(fabric, port).value();
    return short_name(described.name) != short_name(host.name) ||
           (!host.device.empty() && !described.device.empty() && described.device != host.device) ||
           host.port.value_or(number(port.port)) != number(port.port);
  });
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

Report suggest_hosts(const Snapshot& snapshot, PortRef port) {
  constexpr unsigned kMostReceiversTried = 64;
  const Fabric& fabric = snapshot.fabric;
  const std::string name = fmt::format("{} port {}", fabric.node(port.node).name(), port.port);
  if (!fabric.node(port.node).is_switch()) {
    throw Error(name + " is not a switch's", "to contend an adapter, make it the only sender");
  }
  if (!fabric.port(port).peer) throw Error(name + " has no cable", "choose a port that has one");
  const std::vector<PortRef> hosts = named_hosts(fabric);
  unsigned tried = 0;
  for (const PortRef receiver : hosts) {
    if (next_hop(snapshot, port.node, receiver) != port.port) continue;
    const std::vector<Route> routes = routes_that_contend(snapshot, hosts, port, receiver);
    if (!routes.empty()) return suggestion(fabric, port, routes, receiver);
    if (++tried == kMostReceiversTried) break;
  }
  if (!snapshot.forwarding) {
    throw Error("the snapshot has no forwarding tables, which are needed to load " + name,
                "take one with 'ibwarden discover --routes'");
  }
  throw Error("no hosts' routes offer " + name + " more than it can send",
              "choose another port; only adapters described as 'HOST DEVICE' are considered");
}

}  // namespace ibwarden::verify
