#include "paths.hpp"

#include <algorithm>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/verify/contention.hpp"
#include "ibwarden/verify/tables.hpp"

namespace ibwarden::verify {
namespace {

// The first flaw of each output, whichever input its packets come by.
std::map<PortRef, std::string> flaws_on(const Record& record, const Snapshot& snapshot,
                                        const packets::Ways& ways) {
  const bool has_policy = std::ranges::any_of(
      record.promises, [](const Promise& promise) { return promise.share.has_value(); });
  std::map<PortRef, std::string> flaws;
  for (const Turn turn : ways.turns) {
    std::string& flaw = flaws[turn.output];
    if (has_policy && flaw.empty()) flaw = flaw_at(record, snapshot, turn).value_or("");
  }
  return flaws;
}

struct Direction {
  std::vector<Hop> certain;
  std::vector<Hop> flawed;  // of the possible ones
};

Direction hops_on(const Record& record, const Snapshot& snapshot, const packets::Ways& ways) {
  const std::map<PortRef, std::string> flaws = flaws_on(record, snapshot, ways);
  const auto hop_at = [&](PortRef port) {
    return Hop{place_of(snapshot.fabric, port),
               snapshot.fabric.link_at(port).rate.bits_per_second(), flaws.at(port)};
  };
  Direction hops;
  std::ranges::transform(ways.certain, std::back_inserter(hops.certain), hop_at);
  for (const PortRef port : ways.possible) {
    if (!flaws.at(port).empty()) hops.flawed.push_back(hop_at(port));
  }
  return hops;
}

Path path_of(const Record& record, const Snapshot& snapshot, const packets::Ways& there,
             const packets::Ways& back) {
  Direction out = hops_on(record, snapshot, there);
  Direction home = hops_on(record, snapshot, back);
  Path path = {std::move(out.certain), std::move(home.certain)};
  if (there.possible.empty() && back.possible.empty()) return path;
  std::set<PortRef> outputs;
  for (const Turn turn : there.turns) outputs.insert(turn.output);
  const auto rate_of = [&](PortRef port) {
    return snapshot.fabric.link_at(port).rate.bits_per_second();
  };
  path.spread = {most_brought_by(snapshot.fabric, outputs),
                 rate_of(std::ranges::min(outputs, {}, rate_of)), std::move(out.flawed),
                 std::move(home.flawed)};
  return path;
}

// Traffic may go around such a switch for the whole of a test, and not on another day.
void add_possible_drops(const Snapshot& snapshot, PortRef from, PortRef to, LevelSet levels,
                        std::vector<Hop>& flawed) {
  const Route route = presumed_route(snapshot, from, to);
  if (!route.arrives() || !snapshot.forwarding) return;
  for (const auto& [fate, port] : other_ways(snapshot, route, levels).stops) {
    const char* flaw = is_unknown(fate) ? "is on a switch whose route to LID {} is not known"
                                        : "is on a switch that does not pass on packets for LID {}";
    flawed.push_back({place_of(snapshot.fabric, port), 0,
                      fmt::format(fmt::runtime(flaw), route.destination.lid)});
  }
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
              "take a new snapshot with 'ibwarden discover --routes', or leave out --from");
}

std::vector<Path> paths_of(const Record& record, const Snapshot& snapshot) {
  const PortRef receiver = port_in(snapshot.fabric, record.receiver);
  packets::Choices choices(snapshot, levels_of(record.promises));
  std::vector<Path> paths;
  for (const Party& party : record.senders) {
    const PortRef sender = port_in(snapshot.fabric, party);
    const auto there = choices.between(sender, receiver);
    if (!there) return {};
    paths.push_back(path_of(record, snapshot, *there,
                            choices.between(receiver, sender).value_or(packets::Ways{})));
    if (auto& spread = paths.back().spread) {
      add_possible_drops(snapshot, sender, receiver, choices.adaptive(), spread->flawed_there);
      add_possible_drops(snapshot, receiver, sender, choices.adaptive(), spread->flawed_back);
    }
  }
  return paths;
}

}  // namespace ibwarden::verify
