#include "ibwarden/rounds/map.hpp"

#include <algorithm>
#include <map>

#include "ibwarden/fabric/route.hpp"
#include "usual_rates.hpp"

namespace ibwarden::rounds {
namespace {

// Gives each distinct value a number, from 0.
template <typename Value>
std::uint32_t number_in(std::map<Value, std::uint32_t>& known, const Value& value) {
  return known.try_emplace(value, static_cast<std::uint32_t>(known.size())).first->second;
}

std::vector<PartitionKey> keys_held(const Snapshot& snapshot, PortRef port) {
  if (!snapshot.partitions || !snapshot.partitions->contains(port)) return {kDefaultKey};
  std::vector<PartitionKey> keys = snapshot.partitions->at(port);
  std::ranges::stable_partition(
      keys, [](PartitionKey key) { return partition_of(key) == kDefaultPartition; });
  return keys;
}

}  // namespace

Map::Map(const Snapshot& snapshot, const std::vector<PortRef>& adapters)
    : nodes_(snapshot.fabric.nodes().size()), knows_partitions_(snapshot.partitions) {
  const Fabric& fabric = snapshot.fabric;
  exits_.resize(nodes_.size());
  for (const NodeId id : fabric.ids()) {
    if (fabric.node(id).is_switch()) add_switch(number(id), fabric.node(id).ports.size());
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
          {node.name(), node.guid, end.port, node.is_switch(), rates_[id], rates_[id], usual[i]});
      refs_.push_back(end);
      node_of_.push_back(number(end.node));
      if (!node.is_switch()) adapter_ports[end] = id;
      if (!node.is_switch() || fate_at(fabric, end, true) != Fate::onward || rates_[id] <= 0)
        continue;
      by_number_[exits_[number(end.node)].first + number(end.port)] = id;
      nodes_[number(far.node)].trunks_in.push_back(id);
    }
  }
  std::map<std::vector<PartitionKey>, std::uint32_t> tables;
  for (const PortRef port : adapters) {
    const std::vector<PartitionKey> keys = keys_held(snapshot, port);
    const std::uint32_t tenancy = number_in(tables, keys);
    if (tenancy == tenancies_.size()) tenancies_.push_back(keys);
    add_member(adapter_ports.at(port), fabric.lid(port), tenancy);
  }
  copy_tables(snapshot);
}

void Map::add_switch(NodeIndex node, std::size_t ports) {
  exits_[node] = {static_cast<std::uint32_t>(switch_count_++),
                  static_cast<std::uint32_t>(by_number_.size()), static_cast<std::uint32_t>(ports)};
  by_number_.resize(by_number_.size() + ports, kNoPort);
}

// Some members at a time, so that their rows stay in the cache.
void Map::copy_tables(const Snapshot& snapshot) {
  constexpr std::size_t kAtATime = 128;
  std::vector<std::pair<NodeIndex, KnownTable>> tables;
  for (NodeIndex node = 0; node < nodes_.size(); ++node) {
    if (exits_[node].count != 0) tables.emplace_back(node, KnownTable(snapshot, NodeId{node}));
  }
  choices_.resize(members_.size() * switch_count_);
  for (std::size_t first = 0; first < members_.size(); first += kAtATime) {
    for (const auto& [node, table] : tables) {
      for (std::size_t to = first; to < std::min(first + kAtATime, members_.size()); ++to) {
        const Member& member = members_[to];
        std::optional<PortNumber> entry = table.output(member.lid);
        // No forwarding table is needed for a host that is cabled to the switch itself.
        if (!entry && node_beyond(member.port) == node) entry = outlets_[peer_of(member.port)].port;
        choices_[to * switch_count_ + exits_[node].place] = number(entry.value_or(kNoRoute));
      }
    }
  }
}

Map::Map(const std::vector<LoneAdapter>& adapters) : tenancies_{{kDefaultKey}} {
  std::map<std::string, std::size_t> namesakes;
  for (const LoneAdapter& adapter : adapters) ++namesakes[adapter.device];
  // An adapter whose device name no other adapter has can only be paired with whichever adapter
  // there is.
  const bool has_rails =
      std::ranges::all_of(namesakes, [](const auto& rail) { return rail.second > 1; });
  std::map<std::string, std::uint32_t> rails;
  nodes_.resize(adapters.size() + namesakes.size());
  exits_.resize(nodes_.size());
  for (const LoneAdapter& adapter : adapters) {
    const double rate = adapter.outlet.bits_per_second;
    outlets_.push_back({.on_switch = true, .bits_per_second = rate});
    outlets_.push_back(adapter.outlet);
    rates_.insert(rates_.end(), 2, rate);
    node_of_.push_back(number_in(rails, has_rails ? adapter.device : ""));
    node_of_.push_back(static_cast<NodeIndex>(namesakes.size() + members_.size()));
    add_member(static_cast<PortId>(outlets_.size() - 1), {}, 0);
  }
}

void Map::add_member(PortId port, Lid lid, std::uint32_t tenancy) {
  nodes_[node_beyond(port)].members.push_back(static_cast<MemberId>(members_.size()));
  members_.push_back({port, lid, tenancy});
}

std::optional<MemberId> Map::member_with(PortId port) const {
  for (const MemberId member : members_at(node_beyond(port))) {
    if (members_[member].port == port) return member;
  }
  return std::nullopt;
}

const std::vector<PartitionKey>& Map::keys_of(MemberId member) const {
  return tenancies_[members_[member].tenancy];
}

bool Map::talks_to(MemberId member, PartitionKey key) const {
  return std::ranges::any_of(keys_of(member), [&](PartitionKey own) { return may_talk(own, key); });
}

std::optional<PartitionKey> Map::key_between(MemberId sender, MemberId receiver) const {
  for (const PartitionKey key : keys_of(receiver)) {
    if (talks_to(sender, key)) return key;
  }
  return std::nullopt;
}

}  // namespace ibwarden::rounds
