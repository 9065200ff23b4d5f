#include "ibwarden/fleet/site.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/fabric/select.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

bool includes_all(std::string_view list) {
  return std::ranges::any_of(text::split(list, ','), [](std::string_view item) {
    const std::string_view host = text::trim(item);
    return text::equal_ignoring_case(host.substr(0, host.find(':')), "all");
  });
}

std::set<NodeId> managers_nodes(const Snapshot& snapshot) {
  std::set<NodeId> nodes;
  for (const Manager& manager : snapshot.managers.value_or(std::vector<Manager>{})) {
    nodes.insert(manager.port.node);
  }
  if (const auto master = master_of(snapshot)) nodes.insert(master->node);
  for (const NodeId id : snapshot.fabric.ids()) {
    for (const Port& port : snapshot.fabric.node(id).ports) {
      if (port.settings && port.settings->has(Capability::is_sm)) nodes.insert(id);
    }
  }
  return nodes;
}

void spare_managers(Site& site) {
  const Fabric& fabric = site.snapshot->fabric;
  const std::set<NodeId> managers = managers_nodes(*site.snapshot);
  if (managers.empty()) {
    throw Error(
        "'all' must leave out the managers' hosts, and the snapshot does not say which hosts those "
        "are",
        "list the hosts, or take a snapshot with 'ibwarden discover --routes'");
  }
  std::set<NodeId> spared;
  std::set<std::string> names;
  for (const NodeId manager : managers) {
    for (const NodeId adapter : adapters_of_host(fabric, manager)) {
      spared.insert(adapter);
      const Node& node = fabric.node(adapter);
      names.insert(has_own_name(node) ? host_name(node) : node.name());
    }
  }
  std::erase_if(site.adapters, [&](PortRef port) { return spared.contains(port.node); });
  if (names.empty()) return;
  site.not_checked.push_back({"traffic of " + some_of({names.begin(), names.end()}),
                              "'all' leaves out the hosts of subnet managers"});
}

void tell_of_managers(Site& site) {
  const Fabric& fabric = site.snapshot->fabric;
  const std::set<NodeId> managers = managers_nodes(*site.snapshot);
  std::vector<std::string> names;
  for (const PortRef port : site.adapters) {
    if (managers.contains(port.node)) names.push_back(fabric.node(port.node).name());
  }
  if (!names.empty())
    site.notes.push_back("a subnet manager runs on " + some_of(names) +
                         ", which will be loaded too");
}

// No agent can be started for an adapter whose description names no host.
void drop_nameless(Site& site) {
  const Fabric& fabric = site.snapshot->fabric;
  std::vector<std::string> names;
  std::erase_if(site.adapters, [&](PortRef port) {
    if (address_of(fabric, port)) return false;
    names.push_back(fabric.node(port.node).name());
    return true;
  });
  if (site.is_whole_fabric && !names.empty()) {
    site.not_checked.push_back(
        {"traffic of " + some_of(names),
         "the adapter's node description names no host, so no agent can be started for it"});
    return;
  }
  for (std::string& name : names) {
    site.absentees.push_back({std::move(name), "has a description that names no host"});
  }
}

void drop_inactive(Site& site) {
  const Fabric& fabric = site.snapshot->fabric;
  std::erase_if(site.adapters, [&](PortRef port) {
    if (is_unicast(fabric.lid(port)) && fate_at(fabric, port, true) == Fate::onward &&
        fabric.link_at(port).rate.bits_per_second() > 0) {
      return false;
    }
    site.absentees.push_back({port_name(fabric, port), "is not active"});
    return true;
  });
}

void list_hosts(Site& site) {
  const Fabric& fabric = site.snapshot->fabric;
  ByCause<std::string, std::vector<verify::WantedAdapter>> by_host;
  for (const PortRef port : site.adapters) {
    const Node& node = fabric.node(port.node);
    const auto address = address_of(fabric, port);
    by_host[address ? address->name : to_string(node.guid)].push_back(
        {node.guid, rdma_device(node), number(port.port)});
  }
  for (const auto& [name, adapters] : by_host) site.hosts.push_back({name, adapters});
}

rounds::LoneAdapter lone_adapter(const std::string& host, const std::string& device,
                                 unsigned port) {
  return {device,
          {.node = device.empty() ? host : host + " " + device,
           .port = PortNumber{static_cast<std::uint8_t>(port)}}};
}

}  // namespace

Site site_in(const Snapshot& snapshot, std::string_view list, Traffic traffic) {
  HostPorts found = Resolver(snapshot.fabric).host_ports(list);
  Site site = {.snapshot = &snapshot,
               .adapters = std::move(found.ports),
               .is_whole_fabric = includes_all(list)};
  for (std::string& name : found.missing) {
    site.absentees.push_back({std::move(name), "is not on the fabric"});
  }
  if (traffic == Traffic::real) {
    if (site.is_whole_fabric) spare_managers(site);
    tell_of_managers(site);
    drop_nameless(site);
    if (!snapshot.partitions) {
      site.not_checked.push_back(
          {"partitions", "the snapshot lacks them, so all hosts are taken to share one"});
    }
  }
  drop_inactive(site);
  if (site.adapters.empty()) {
    throw Error(fmt::format("no adapter of '{}' can take part", list),
                "an adapter must be active, and its node description must name its host; 'all' "
                "also leaves out the hosts of subnet managers");
  }
  list_hosts(site);
  if (!snapshot.complete()) {
    const Gap& gap = snapshot.gaps.front();
    site.blind_spots.push_back(
        {text::counted(snapshot.gaps.size(), "part") + " of the fabric",
         fmt::format("{} could not be read: {}; 'ibwarden audit' lists everything that is missing",
                     gap.what, gap.why)});
  }
  return site;
}

Site site_without_subnet(std::string_view list) {
  if (includes_all(list)) {
    throw Error("without a subnet to read, 'all' names no host", "list them, as in gpu[01-16]");
  }
  Site site;
  ByCause<std::string, std::vector<verify::WantedAdapter>> by_host;
  std::set<std::string> seen;
  expand_host_list(list, [&](const std::string& name) {
    if (!seen.insert(name).second) return;
    const HostAddress address = parse_host_address(name);
    by_host[address.name].push_back({.device = address.device, .port = address.port});
    site.lone_adapters.push_back(
        lone_adapter(address.name, address.device, address.port.value_or(1)));
    site.lone_adapters.back().outlet.bits_per_second = 1;
  });
  if (seen.empty()) throw Error("the list of hosts is empty", "write it like gpu[01-16]");
  for (const auto& [name, adapters] : by_host) site.hosts.push_back({name, adapters});
  site.not_checked.push_back(
      {"the links between switches", "there is no subnet to read them from"});
  return site;
}

void take_adapters(Site& site, const verify::Rig& rig, std::optional<double> link_rate) {
  site.lone_adapters.clear();
  std::map<std::string, double> fastest;
  std::set<std::tuple<std::string, Guid, std::string, unsigned>> seen;
  bool has_infiniband = false;
  bool has_bond = false;
  for (std::size_t i = 0; i < rig.adapters().size(); ++i) {
    const verify::Party& party = rig.adapters()[i];
    const traffic::PortInfo& port = party.port;
    // A host may be listed by two names.
    if (!seen.emplace(party.host_name, port.node_guid, port.device, port.port).second) continue;
    rounds::LoneAdapter adapter = lone_adapter(party.host, port.device, port.port);
    const double rate =
        link_rate.value_or(port.bond_member_bits_per_second.value_or(port.bits_per_second));
    if (rate <= 0)
      throw Error("the rate of " + party.label() + " is not known", "give --link-rate");
    adapter.outlet.guid = port.node_guid;
    adapter.outlet.bits_per_second = adapter.outlet.trained_bits_per_second = rate;
    fastest[port.device] = std::max(fastest[port.device], rate);
    has_infiniband |= !port.ethernet;
    has_bond |= port.bond_member_bits_per_second.has_value();
    site.lone_adapters.push_back(std::move(adapter));
    site.places.push_back(i);
  }
  for (rounds::LoneAdapter& adapter : site.lone_adapters) {
    adapter.outlet.usual_bits_per_second = fastest.at(adapter.device);
  }
  if (has_bond && !link_rate) {
    site.not_checked.push_back({"a bond's rate beyond that of one member",
                                "the test cannot choose which member of the bond a flow uses"});
  }
  if (has_infiniband) {
    site.blind_spots.push_back({"the routes of the InfiniBand subnet",
                                "run this on one of its hosts, or give a snapshot with --from"});
  }
}

}  // namespace ibwarden::fleet
