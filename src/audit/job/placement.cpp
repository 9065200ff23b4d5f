#include "job/placement.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/fabric/host_list.hpp"

namespace ibwarden::audit::job {
namespace {

// If none of the hosts is in the fabric, that is reported as a fault, not as an error in the list.
HostPorts ports_of_list(const Fabric& fabric, const Resolver& resolver, const std::string& list) {
  const std::vector<NodeId> named = resolver.find(list).nodes();
  const auto has_cable = [&](NodeId id) {
    return std::ranges::any_of(fabric.node(id).ports,
                               [](const Port& port) { return port.peer.has_value(); });
  };
  if (std::ranges::any_of(named, has_cable)) return resolver.host_ports(list);
  HostPorts none;
  expand_host_list(list, [&](const std::string& name) { none.missing.push_back(name); });
  if (none.missing.empty())
    throw Error("the list of hosts is empty", "write one like gpu[01-16],oss1");
  return none;
}

// The hosts that the lists name only with a device, as in "gpu07:mlx5_3".
std::set<std::string> hosts_named_by_device(const JobLists& lists) {
  std::set<std::string> by_device;
  std::set<std::string> whole;
  for (const std::string& list : {lists.hosts, lists.to.value_or("")}) {
    for (const std::string& word : names_of_host_list(list)) {
      const std::string host = host_of_word(word);
      (host == word ? whole : by_device).insert(name_key(slurm_name(host)));
    }
  }
  std::erase_if(by_device, [&](const std::string& host) {
    return whole.contains(host) || whole.contains("all");
  });
  return by_device;
}

}  // namespace

std::map<std::string, std::size_t> ports_by_host(const Fabric& fabric) {
  std::map<std::string, std::size_t> counts;
  for (const auto& [name, adapters] : hosts_of(fabric)) {
    for (const NodeId id : adapters) {
      counts[name] += std::ranges::count_if(fabric.ports_of(id), [&](PortRef port) {
        return fabric.port(port).peer && !is_further_plane(fabric, port);
      });
    }
  }
  counts.erase("");
  return counts;
}

Placement::Placement(const Fabric& fabric, const JobLists& lists)
    : has_targets(lists.to.has_value()) {
  const Resolver resolver(fabric);
  const std::vector<std::size_t> first =
      add(fabric, ports_of_list(fabric, resolver, lists.hosts), {true, !has_targets});
  if (lists.to) add(fabric, ports_of_list(fabric, resolver, *lists.to), {false, true});
  first_list = nobody();
  for (const std::size_t host : first) first_list.set(host);
  // If a host has one port left, "gpu07" and "gpu07:mlx5_3" select the same ports, so the spelling
  // decides.
  const std::set<std::string> in_part = hosts_named_by_device(lists);
  const auto cabled = ports_by_host(fabric);
  for (PlacedHost& host : hosts) {
    const auto found = cabled.find(host.name);
    host.is_whole = found == cabled.end() || (host.ports.size() >= found->second &&
                                              !in_part.contains(name_key(slurm_name(host.name))));
  }
}

std::vector<std::size_t> Placement::add(const Fabric& fabric, const HostPorts& found, Sides sides) {
  std::vector<std::size_t> listed;
  for (const PortRef port : found.ports) {
    const Node& node = fabric.node(port.node);
    const std::string name = own_host_of(node);
    const std::size_t host =
        listed.emplace_back(add_host(name.empty() ? to_string(node.guid) : name, node.guid));
    const auto [known, is_new] = by_port_.try_emplace(port, ports.size());
    if (is_new) {
      hosts[host].ports.push_back(ports.size());
      ports.push_back({port, host});
    }
    Sides& own = ports[known->second].sides;
    own = {own.hosts || sides.hosts, own.to || sides.to};
  }
  for (const std::string& name : found.missing) {
    if (name.find_first_of("[]*?") != std::string::npos) {
      throw Error(fmt::format("'{}' is not a host's name or a range", name),
                  "write a list like gpu[01-16],oss1; a glob cannot be part of a list, and must "
                  "match at least one host");
    }
    listed.push_back(add_host(host_of_word(name), Guid{}));
    missing.push_back(name);
  }
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  return listed;
}

std::size_t Placement::add_host(const std::string& name, Guid adapter) {
  const auto [known, is_new] = by_name_.try_emplace(name_key(name), hosts.size());
  if (is_new)
    hosts.push_back({name, is_safe_for_slurm(name) ? slurm_name(name) : to_string(adapter)});
  return known->second;
}

// A list or a plan may leave out the domain, and so may a description.
std::optional<std::size_t> Placement::host_named(std::string_view name) const {
  for (const std::string_view spelling : {name, name.substr(0, name.find('.'))}) {
    const auto found = by_name_.find(name_key(spelling));
    if (found != by_name_.end()) return found->second;
  }
  return std::nullopt;
}

const PlacedPort* Placement::port_at(PortRef port) const {
  const auto found = by_port_.find(port);
  return found == by_port_.end() ? nullptr : &ports[found->second];
}

const std::string& Placement::list_of(const HostSet& some) const {
  const auto [known, is_new] = lists_.try_emplace(some);
  if (!is_new) return known->second;
  std::vector<std::string> names;
  for (auto host = some.find_first(); host != HostSet::npos; host = some.find_next(host)) {
    names.push_back(hosts[host].listed_as);
  }
  return known->second = as_host_list(names);
}

}  // namespace ibwarden::audit::job
