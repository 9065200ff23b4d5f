#include "ibwarden/lab/twin.hpp"

#include <algorithm>
#include <utility>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::lab {
namespace {

// ibsim stops at ends that disagree, and runs a speed that it does not know as SDR.
std::size_t settle_rates(Fabric& fabric) {
  std::size_t changed = 0;
  for (const Link& link : fabric.links()) {
    const LinkRate rate{link.rate.width == Width::unknown ? Width::x4 : link.rate.width,
                        std::clamp(link.rate.speed, Speed::sdr, Speed::hdr)};
    changed += rate == link.rate ? 0 : 1;
    fabric.port(link.a).rate = fabric.port(link.b).rate = rate;
  }
  return changed;
}

// With a locally administered prefix, which no device has.
std::size_t make_guids_unique(Fabric& fabric) {
  constexpr std::uint64_t kFirstMadeUpGuid = 0x0200000000000000;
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

// Whatever the file says, ibsim adds a port's number to its node's GUID.
std::size_t derive_port_guids(Fabric& fabric) {
  std::size_t changed = 0;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      if (fabric.node(id).is_switch() ? port.port != kManagementPort : !fabric.port(port).peer)
        continue;
      const Guid derived{number(fabric.node(id).guid) + number(port.port)};
      changed += std::exchange(fabric.port(port).guid, derived) == derived ? 0 : 1;
    }
  }
  return changed;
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
    twin.differences.push_back(fmt::format(
        "the rate of {} differs: ibsim has nothing above HDR, and an unknown speed becomes SDR",
        text::counted(count, "link")));
  }
  if (const std::size_t count = make_guids_unique(twin.snapshot.fabric)) {
    twin.differences.push_back(fmt::format(
        "a made-up GUID replaces the missing or repeated one of {}", text::counted(count, "node")));
  }
  if (const std::size_t count = derive_port_guids(twin.snapshot.fabric)) {
    twin.differences.push_back(fmt::format(
        "the GUID of {} differs, so a rule that names it will not match: ibsim always adds "
        "the port's number to the node's GUID",
        text::counted(count, "port")));
  }
  if (const std::size_t count = replace_quotes(twin.snapshot.fabric)) {
    twin.differences.push_back("double quotes become single ones in the name of " +
                               text::counted(count, "node"));
  }
  return twin;
}

}  // namespace ibwarden::lab
