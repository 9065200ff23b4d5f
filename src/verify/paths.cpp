#include "paths.hpp"

#include <algorithm>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/verify/tables.hpp"

namespace ibwarden::verify {
namespace {

std::vector<Hop> hops_between(const Record& record, const Snapshot& snapshot, PortRef from,
                              PortRef to) {
  const Route route = presumed_route(snapshot, from, to);
  if (!route.arrives()) return {};
  const bool has_policy = std::ranges::any_of(
      record.promises, [](const Promise& promise) { return promise.share.has_value(); });
  std::vector<Hop> hops;
  hops.reserve(route.hops.size());
  for (const Turn turn : route.hops) {
    hops.push_back({place_of(snapshot.fabric, turn.output),
                    snapshot.fabric.link_at(turn.output).rate.bits_per_second(),
                    has_policy ? flaw_at(record, snapshot, turn).value_or("") : ""});
  }
  return hops;
}

}  // namespace

PortRef port_in(const Fabric& fabric, const Party& party) {
  const auto node = fabric.find(party.port.node_guid);
  const PortNumber port{static_cast<std::uint8_t>(party.port.port)};
  if (node && fabric.node(*node).has_port(port) && fabric.lid({*node, port}) == party.port.lid) {
    return {*node, port};
  }
  throw Error(fmt::format("the snapshot does not have {} ({}, LID {})", party.label(),
                          party.port.node_guid, party.port.lid),
              "take a new one with 'ibwarden discover --routes', or leave out --from");
}

std::vector<Path> paths_of(const Record& record, const Snapshot& snapshot) {
  const PortRef receiver = port_in(snapshot.fabric, record.receiver);
  std::vector<Path> paths;
  for (const Party& party : record.senders) {
    const PortRef sender = port_in(snapshot.fabric, party);
    paths.push_back({hops_between(record, snapshot, sender, receiver),
                     hops_between(record, snapshot, receiver, sender)});
    if (paths.back().there.empty()) return {};
  }
  return paths;
}

}  // namespace ibwarden::verify
