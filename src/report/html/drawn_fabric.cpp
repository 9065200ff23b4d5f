#include "drawn_fabric.hpp"

#include <set>

#include "spots.hpp"

namespace ibwarden::report {
namespace {

Node absent_node(const KnownCable::End& end) {
  return {.type = end.is_switch ? NodeType::switch_ : NodeType::adapter,
          .guid = end.guid,
          .description = end.name == to_string(end.guid) ? "" : end.name};
}

std::vector<Spot> cables_in(std::span<const Finding* const> findings) {
  std::vector<Spot> cables;
  for (const Finding* finding : findings) {
    for (const Spot& spot : spots_of(finding->where)) {
      if (spot.far_end != nullptr && spot.near_end->port && spot.far_end->port) {
        cables.push_back(spot);
      }
    }
  }
  return cables;
}

}  // namespace

std::vector<KnownCable> cables_of(const Snapshot& earlier) {
  const auto end_at = [&](PortRef port) {
    const Node& node = earlier.fabric.node(port.node);
    return KnownCable::End{node.name(), node.guid, port.port, node.is_switch()};
  };
  std::vector<KnownCable> cables;
  for (const Link& link : earlier.fabric.links()) {
    cables.push_back({{end_at(link.a), end_at(link.b)}, earlier.origin.taken_at});
  }
  return cables;
}

DrawnFabric::DrawnFabric(const Fabric& seen, std::span<const KnownCable> known,
                         std::span<const Finding* const> findings)
    : fabric_(seen), nodes_seen_(seen.nodes().size()) {
  for (const NodeId id : fabric_.ids()) index(id);
  for (const KnownCable& cable : known) add_if_missing(cable);
  add_cables_named_by(findings);
}

void DrawnFabric::index(NodeId id) {
  const Node& node = fabric_.node(id);
  ports_ += node.ports.size();
  by_name_[node.name()].emplace(node.guid, id);
}

std::optional<NodeId> DrawnFabric::find(Guid guid, const std::string& name) const {
  const std::optional<NodeId> by_guid = guid == Guid{} ? std::nullopt : fabric_.find(guid);
  const auto named = by_name_.find(name);
  if (named == by_name_.end()) return by_guid;
  const std::map<Guid, NodeId>& namesakes = named->second;
  if (namesakes.contains(guid)) return namesakes.at(guid);
  const auto [its_guid, its_id] = *namesakes.begin();
  const bool name_must_do = guid == Guid{} || its_guid == Guid{};
  if (!by_guid && name_must_do && namesakes.size() == 1) return its_id;
  return by_guid;
}

bool DrawnFabric::is_free(const KnownCable::End& end) const {
  if (end.port == kManagementPort || number(end.port) > kHighestPortNumber) return false;
  const auto id = find(end.guid, end.name);
  // A SHARP engine comes and goes with its switch.
  if (!id) return !absent_node(end).is_aggregation_node();
  return !fabric_.node(*id).has_port(end.port) || !fabric_.port({*id, end.port}).peer;
}

PortRef DrawnFabric::add_end(const KnownCable::End& end) {
  std::optional<NodeId> id = find(end.guid, end.name);
  if (!id) {
    id = fabric_.add(absent_node(end));
    index(*id);
  }
  ports_ -= fabric_.node(*id).ports.size();
  fabric_.grow(*id, number(end.port));
  ports_ += fabric_.node(*id).ports.size();
  return {*id, end.port};
}

// A cable is missing only if both of its ports are free. Otherwise it is still there, or another
// cable has replaced it.
void DrawnFabric::add_if_missing(const KnownCable& cable) {
  constexpr std::size_t kMostPortsOfTwoNodes = 2 * (std::size_t{kHighestPortNumber} + 1);
  const bool has_room = fabric_.nodes().size() + 2 <= Fabric::kMostNodes &&
                        ports_ + kMostPortsOfTwoNodes <= Fabric::kMostPorts;
  if (!has_room || !is_free(cable.ends[0]) || !is_free(cable.ends[1])) return;
  const PortRef a = add_end(cable.ends[0]);
  const PortRef b = add_end(cable.ends[1]);
  if (a == b) return;
  fabric_.connect(a, b);
  missing_[a] = missing_[b] = cable.last_seen;
}

// A place does not say what kind of node it is on. A node that is not in the fabric is assumed to
// be a switch if it has a port number above 2, or a cable to a host.
void DrawnFabric::add_cables_named_by(std::span<const Finding* const> findings) {
  constexpr unsigned kMostPortsOfAdapter = 2;
  const std::vector<Spot> cables = cables_in(findings);
  std::set<std::pair<Guid, std::string>> switches;
  const auto note_kind = [&](const PortPlace& end, const PortPlace& other) {
    const bool has_many_ports = number(end.port.value()) > kMostPortsOfAdapter;
    if (end.host.empty() && (has_many_ports || !other.host.empty())) {
      switches.emplace(end.guid, end.node);
    }
  };
  for (const Spot& cable : cables) {
    note_kind(*cable.near_end, *cable.far_end);
    note_kind(*cable.far_end, *cable.near_end);
  }
  const auto end_at = [&](const PortPlace& end) {
    return KnownCable::End{end.node, end.guid, end.port.value(),
                           switches.contains({end.guid, end.node})};
  };
  for (const Spot& cable : cables) {
    add_if_missing({{end_at(*cable.near_end), end_at(*cable.far_end)}});
  }
}

}  // namespace ibwarden::report
