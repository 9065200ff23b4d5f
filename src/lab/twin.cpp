#include "ibwarden/lab/twin.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::lab {
namespace {

constexpr std::uint64_t kFirstMadeUpGuid = 0x0200000000000000;  // a prefix that no device has
constexpr std::uint8_t kAssumedCapacity = 8;  // of lanes, and of entries in each arbitration table

// ibsim exits if the two ends of a link have different rates.
std::size_t settle_rates(Fabric& fabric) {
  std::size_t changed = 0;
  for (const Link& link : fabric.links()) {
    const LinkRate rate{link.rate.width == Width::unknown ? Width::x4 : link.rate.width,
                        std::max(link.rate.speed, Speed::sdr)};
    changed += rate == link.rate ? 0 : 1;
    fabric.port(link.a).rate = fabric.port(link.b).rate = rate;
  }
  return changed;
}

std::size_t make_guids_unique(Fabric& fabric) {
  Fabric unique;
  std::size_t changed = 0;
  for (Node node : fabric.nodes()) {
    if (node.guid == Guid{} || unique.find(node.guid)) {
      node.guid = Guid{kFirstMadeUpGuid + (++changed << 8)};
    }
    unique.add(std::move(node));
  }
  fabric = std::move(unique);
  return changed;
}

// A port that lacks a GUID of its own gets its node's plus its number, or else a made-up one.
std::size_t settle_port_guids(Fabric& fabric) {
  std::unordered_set<Guid> taken = {Guid{}};
  std::vector<PortRef> without;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      if (fabric.node(id).is_switch() && port.port != kManagementPort) continue;
      if (!taken.insert(fabric.port(port).guid).second) without.push_back(port);
    }
  }
  std::size_t changed = 0;
  std::uint64_t made_up = kFirstMadeUpGuid | 1ULL << 48;
  for (const PortRef port : without) {
    Guid guid{number(fabric.node(port.node).guid) + number(port.port)};
    while (!taken.insert(guid).second) guid = Guid{++made_up};
    const Guid before = std::exchange(fabric.port(port).guid, guid);
    const bool is_switch = fabric.node(port.node).is_switch();
    changed += fabric.port(port).peer || (is_switch && before != Guid{}) ? 1 : 0;
  }
  return changed;
}

const PortSettings* known_abilities(const Node& node, PortNumber which) {
  const auto has_them = [](const Port& port) {
    return port.settings && port.settings->vl_capability != 0;
  };
  if (has_them(node.port(which))) return &*node.port(which).settings;
  const auto sibling = std::find_if(node.ports.begin() + 1, node.ports.end(), has_them);
  return sibling == node.ports.end() ? nullptr : &*sibling->settings;
}

void note_assumptions(Twin& twin) {
  const Fabric& fabric = twin.snapshot.fabric;
  const auto unknown = std::ranges::count_if(fabric.nodes(), [](const Node& node) {
    return known_abilities(node, kManagementPort) == nullptr;
  });
  if (unknown != 0) {
    twin.differences.push_back(fmt::format(
        "the source does not say what the ports of {} can do, so they get {} lanes and {} "
        "arbitration entries; for the real values, use a snapshot from 'ibwarden discover'",
        text::counted(unknown, "node"), kAssumedCapacity, kAssumedCapacity));
  }
  if (std::ranges::any_of(fabric.links(),
                          [](const Link& l) { return l.rate.speed > Speed::hdr; })) {
    twin.differences.emplace_back(
        "the ports show NDR and XDR, but OpenSM 3.3.23 predates them, and its SA gives such paths "
        "a rate of 40 Gb/s");
  }
}

// ibsim ends a description at its first quote.
std::size_t replace_quotes(Fabric& fabric) {
  std::size_t changed = 0;
  for (const NodeId id : fabric.ids()) {
    Node& node = fabric.node(id);
    std::string& name = node.alias.empty() ? node.description : node.alias;
    changed += name.find('"') == std::string::npos ? 0 : 1;
    std::ranges::replace(name, '"', '\'');
  }
  return changed;
}

// ibsim attaches a client to a node's first port.
PortRef attachment(const Snapshot& snapshot) {
  const Fabric& fabric = snapshot.fabric;
  const std::vector<Link> links = fabric.links();
  if (links.empty()) {
    throw Error(FilePlace{snapshot.origin.name}, "has no cables, so there is nothing to simulate",
                "scan from a port that is up");
  }
  const auto suits = [&](PortRef port) {
    const Node& node = fabric.node(port.node);
    return node.type == NodeType::adapter && !node.is_aggregation_node() &&
           port.port == PortNumber{1} && fabric.port(port).peer;
  };
  if (snapshot.origin.local_port && suits(*snapshot.origin.local_port)) {
    return *snapshot.origin.local_port;
  }
  for (const Link& link : links) {
    for (const PortRef end : {link.a, link.b}) {
      if (suits(end)) return end;
    }
  }
  const PortRef first = links.front().a;
  return fabric.node(first.node).is_switch() ? PortRef{first.node, kManagementPort} : first;
}

}  // namespace

Twin twin_of(const Snapshot& snapshot) {
  Twin twin{{.origin = snapshot.origin, .fabric = snapshot.fabric}};
  twin.snapshot.origin.local_port = attachment(snapshot);
  if (!snapshot.complete())
    twin.differences.emplace_back("the scan was incomplete, so the twin is too");
  if (const std::size_t count = settle_rates(twin.snapshot.fabric)) {
    twin.differences.push_back(
        fmt::format("the rate of {} is not known, so the twin uses 4x for an unknown width and SDR "
                    "for an unknown speed",
                    text::counted(count, "link")));
  }
  if (const std::size_t count = make_guids_unique(twin.snapshot.fabric)) {
    twin.differences.push_back(
        fmt::format("the twin has a made-up GUID for {} whose GUID is missing or repeated",
                    text::counted(count, "node")));
  }
  if (const std::size_t count = settle_port_guids(twin.snapshot.fabric)) {
    twin.differences.push_back(
        fmt::format("the twin has a made-up GUID for {} whose GUID is missing or repeated, so a "
                    "rule that names the real GUID will not match",
                    text::counted(count, "port")));
  }
  if (const std::size_t count = replace_quotes(twin.snapshot.fabric)) {
    twin.differences.push_back("double quotes become single ones in the name of " +
                               text::counted(count, "node"));
  }
  note_assumptions(twin);
  return twin;
}

PortSettings abilities_of(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  if (const PortSettings* known = known_abilities(node, port.port)) return *known;
  const bool is_recent = std::ranges::any_of(
      node.ports, [](const Port& any) { return any.peer && any.rate.speed >= Speed::fdr10; });
  return {.mtu_capability = static_cast<std::uint16_t>(is_recent ? 4096 : 2048),
          .vl_capability = kAssumedCapacity,
          .arbitration_high_capacity = kAssumedCapacity,
          .arbitration_low_capacity = kAssumedCapacity};
}

}  // namespace ibwarden::lab
