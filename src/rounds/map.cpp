#include "ibwarden/rounds/map.hpp"

#include <algorithm>
#include <map>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/route.hpp"
#include "usual_rates.hpp"

namespace ibwarden::rounds {
namespace {

constexpr unsigned kFullMember = 0x8000;
constexpr PartitionKey kDefaultFullKey{0xffff};
constexpr std::size_t kLongestRoute = 64;

// Gives each distinct value a number, from 0.
template <typename Value>
std::uint32_t number_in(std::map<Value, std::uint32_t>& known, const Value& value) {
  return known.try_emplace(value, static_cast<std::uint32_t>(known.size())).first->second;
}

std::vector<PartitionKey> keys_held(const Snapshot& snapshot, PortRef port) {
  if (!snapshot.partitions || !snapshot.partitions->contains(port)) return {kDefaultFullKey};
  std::vector<PartitionKey> keys = snapshot.partitions->at(port);
  std::ranges::stable_partition(
      keys, [](PartitionKey key) { return partition_of(key) == partition_of(kDefaultFullKey); });
  return keys;
}

}  // namespace

Map::Map(const Snapshot& snapshot, const std::vector<PortRef>& adapters)
    : nodes_(snapshot.fabric.nodes().size()), knows_partitions_(snapshot.partitions) {
  const Fabric& fabric = snapshot.fabric;
  for (const NodeId id : fabric.ids()) {
    Junction& junction = nodes_[number(id)];
    junction.by_number.assign(fabric.node(id).ports.size(), kNoPort);
    if (fabric.node(id).is_switch()) junction.table.emplace(snapshot, id);
  }
  const std::vector<Link> links = fabric.links();
  const std::vector<double> usual = usual_rates(fabric, links);
  std::map<PortRef, PortId> adapter_ports;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Link& link = links[i];
    for (const auto& [end, far] : {std::pair(link.a, link.b), std::pair(link.b, link.a)}) {
      const auto id = static_cast<PortId>(outlets_.size());
      const Node& node = fabric.node(end.node);
      rates_.push_back(link.rate.bits_per_second());
      outlets_.push_back(
          {node.name(), node.guid, end.port, node.is_switch(), rates_[id], usual[i]});
      refs_.push_back(end);
      node_of_.push_back(number(end.node));
      if (!node.is_switch()) adapter_ports[end] = id;
      if (fate_at(fabric, end, true) != Fate::onward || rates_[id] <= 0) continue;
      nodes_[number(end.node)].by_number[number(end.port)] = id;
      if (node.is_switch()) nodes_[number(far.node)].trunks_in.push_back(id);
    }
  }
  std::vector<std::uint32_t> host_of(nodes_.size());
  std::uint32_t host = 0;
  for (const FabricHost& one : hosts_of(fabric)) {
    for (const NodeId adapter : one.adapters) host_of[number(adapter)] = host;
    ++host;
  }
  std::map<std::vector<PartitionKey>, std::uint32_t> tables;
  for (const PortRef port : adapters) {
    const std::vector<PartitionKey> keys = keys_held(snapshot, port);
    const std::uint32_t tenancy = number_in(tables, keys);
    if (tenancy == tenancies_.size()) tenancies_.push_back(keys);
    add_member(adapter_ports.at(port), fabric.lid(port), host_of[number(port.node)], tenancy);
  }
}

Map::Map(const std::vector<LoneAdapter>& adapters) : tenancies_{{kDefaultFullKey}} {
  std::map<std::string, std::size_t> namesakes;
  for (const LoneAdapter& adapter : adapters) ++namesakes[adapter.device];
  // One that has no namesake can only try whichever adapter there is.
  const bool has_rails =
      std::ranges::all_of(namesakes, [](const auto& rail) { return rail.second > 1; });
  std::map<std::string, std::uint32_t> rails;
  std::map<std::string, std::uint32_t> hosts;
  nodes_.resize(adapters.size() + namesakes.size());
  for (const LoneAdapter& adapter : adapters) {
    const double rate = adapter.outlet.bits_per_second;
    outlets_.push_back({.on_switch = true, .bits_per_second = rate});
    outlets_.push_back(adapter.outlet);
    rates_.insert(rates_.end(), 2, rate);
    node_of_.push_back(number_in(rails, has_rails ? adapter.device : ""));
    node_of_.push_back(static_cast<NodeIndex>(namesakes.size() + members_.size()));
    add_member(static_cast<PortId>(outlets_.size() - 1), {}, number_in(hosts, adapter.host), 0);
  }
}

void Map::add_member(PortId port, Lid lid, std::uint32_t host, std::uint32_t tenancy) {
  nodes_[node_beyond(port)].members.push_back(static_cast<MemberId>(members_.size()));
  members_.push_back({port, lid, host, tenancy});
}

std::optional<MemberId> Map::member_with(PortId port) const {
  for (const MemberId member : members_at(node_beyond(port))) {
    if (members_[member].port == port) return member;
  }
  return std::nullopt;
}

PortId Map::next(NodeIndex node, MemberId to) const {
  const Junction& junction = nodes_[node];
  const Member& member = members_[to];
  const auto entry = junction.table ? junction.table->output(member.lid) : std::nullopt;
  // A switch's own hosts need no table.
  if (!entry) return node_beyond(member.port) == node ? peer_of(member.port) : kNoPort;
  return number(*entry) < junction.by_number.size() ? junction.by_number[number(*entry)] : kNoPort;
}

bool Map::route(MemberId from, MemberId to, Ports& way) const {
  const PortId last = peer_of(members_[to].port);
  way.assign(1, members_[from].port);
  while (way.back() != last) {
    const PortId port = next(node_beyond(way.back()), to);
    if (port == kNoPort || way.size() == kLongestRoute) return false;
    way.push_back(port);
  }
  return true;
}

const std::vector<PartitionKey>& Map::keys_of(MemberId member) const {
  return tenancies_[members_[member].tenancy];
}

bool Map::talks_to(MemberId member, PartitionKey key) const {
  return std::ranges::any_of(keys_of(member), [&](PartitionKey own) {
    return partition_of(own) == partition_of(key) &&
           ((number(own) | number(key)) & kFullMember) != 0;
  });
}

}  // namespace ibwarden::rounds
