#include "job/hidden_adapters.hpp"

#include <set>

#include "shape/hosts.hpp"

namespace ibwarden::audit::job {
namespace {

struct Unseen {
  std::set<PortRef> ports;
  bool may_hide_a_leaf = false;
};

Unseen unseen_part(const Job& job) {
  const Fabric& fabric = job.snapshot.fabric;
  Unseen unseen;
  for (const Gap& gap : job.snapshot.gaps) {
    if (!gap.port) continue;
    const Node& node = fabric.node(gap.port->node);
    if (has_unread_name(node)) unseen.ports.insert({gap.port->node, kManagementPort});
    const bool is_switch_port = node.is_switch() && gap.port->port != kManagementPort;
    if (!is_switch_port || fabric.port(*gap.port).peer) continue;
    unseen.ports.insert(*gap.port);
    unseen.may_hide_a_leaf |= !job.tiers.is_tree() || job.tiers.of(gap.port->node) > 1;
  }
  return unseen;
}

bool share_a_leaf(const NamedHost& a, const NamedHost& b) {
  return std::ranges::any_of(a.outlets, [&](const auto& own) {
    return std::ranges::any_of(
        b.outlets, [&](const auto& other) { return own.second.leaf == other.second.leaf; });
  });
}

// Whether the host surely has all of its ports: no similar host has more, and the unseen part of
// the fabric cannot hide a port of every similar host.
bool is_shown_whole(const NamedHost& host, const std::vector<const NamedHost*>& family,
                    const Unseen& unseen) {
  const auto has_more = [&](const NamedHost* like) {
    return like->outlets.size() > host.outlets.size();
  };
  if (std::ranges::any_of(family, has_more)) return false;
  if (!unseen.may_hide_a_leaf) return family.size() > unseen.ports.size();
  return std::ranges::any_of(family, [&](const NamedHost* like) {
    return like->outlets.size() == host.outlets.size() && !share_a_leaf(host, *like);
  });
}

}  // namespace

bool has_unread_name(const Node& node) {
  return !node.is_switch() && node.description.empty() && node.alias.empty();
}

HostSet hosts_that_gaps_may_hide(const Job& job) {
  const Placement& placement = job.placement;
  HostSet hosts = placement.nobody();
  const Unseen unseen = unseen_part(job);
  if (unseen.ports.empty()) return hosts;
  for (const std::string& name : placement.missing) {
    hosts.set(placement.host_named(host_of_word(name)).value());
  }
  const NamedHosts named(job.snapshot.fabric);
  std::map<std::string, std::vector<const NamedHost*>> families;
  for (const NamedHost& host : named.all()) families[host.family].push_back(&host);
  for (const NamedHost& host : named.all()) {
    const auto placed = placement.host_named(host.name);
    if (!placed || !placement.hosts[*placed].is_whole) continue;
    if (!is_shown_whole(host, families[host.family], unseen)) hosts.set(*placed);
  }
  return hosts;
}

}  // namespace ibwarden::audit::job
