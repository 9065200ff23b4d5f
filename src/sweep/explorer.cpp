#include "explorer.hpp"

#include <algorithm>

#include "node_reader.hpp"

namespace ibwarden::sweep {
namespace {

constexpr std::size_t kMostSwitchesOfOneGuid = 16;
constexpr std::string_view kFlapOrTwin =
    "its link is going up and down, or it has the GUID of another switch";

}  // namespace

Explorer::Explorer(Survey& survey, std::set<Guid> doubted, OnPortRead on_port_read)
    : survey_(survey),
      checked_(doubted),
      doubted_(std::move(doubted)),
      on_port_read_(std::move(on_port_read)),
      prober_(survey,
              [this](PortRef from, const mad::Reply& reply) { on_probe_reply(from, reply); }) {}

void Explorer::start(Guid local_port) {
  survey_.scheduler.submit_probe(
      mad::node_info().by_route({}, survey_.request.keys.of(local_port)),
      [this](const mad::Reply& reply) {
        const auto info = reply ? mad::decode_node_info(reply.data) : std::nullopt;
        if (info) return identify({std::nullopt, *info});
        survey_.add_gap(std::nullopt, "the local port",
                        reply ? "its NodeInfo has invalid values" : reply.failure());
      });
}

void Explorer::on_probe_reply(PortRef from, const mad::Reply& reply) {
  if (!survey_.accept(reply, from, Prober::kWhat)) return;
  const auto info = mad::decode_node_info(reply.data);
  if (!info || info->arrival_port == kManagementPort) {
    return survey_.add_gap(from, Prober::kWhat, "its NodeInfo has invalid values");
  }
  identify({from, *info});
}

void Explorer::identify(const Arrival& arrival) {
  const mad::NodeInfo& info = arrival.info;
  // The two ends of a cable that loops back to its own switch may be probed in one round.
  if (const auto peer = arrival.from ? survey_.fabric().port(*arrival.from).peer : std::nullopt) {
    const Guid believed = survey_.fabric().node(peer->node).guid;
    if (believed != info.guid || peer->port != info.arrival_port) {
      doubted_.insert(survey_.fabric().node(arrival.from->node).guid);
    }
    return;
  }
  const bool is_switch = info.type == NodeType::switch_;
  if (is_switch && checked_.contains(info.guid)) return identify_by_its_cable(arrival, 0);
  const std::vector<NodeId>& known = by_guid_[info.guid];
  const auto same = std::ranges::find_if(known, [&](NodeId node) { return fits(arrival, node); });
  if (same != known.end()) return attach(arrival, *same);
  if (known.empty() || !is_switch) return attach(arrival, add_node(arrival));
  doubted_.insert(info.guid);
  survey_.add_gap(arrival.from, Prober::kWhat, std::string(kFlapOrTwin));
}

// Asks each switch of that GUID in turn whether its cable leads back to where the probe came from.
void Explorer::identify_by_its_cable(const Arrival& arrival, std::size_t candidate) {
  const std::vector<NodeId>& known = by_guid_[arrival.info.guid];
  while (candidate < known.size() && !could_be(arrival, known[candidate])) ++candidate;
  if (arrival.from && survey_.fabric().port(*arrival.from).peer) return;
  if (candidate == kMostSwitchesOfOneGuid) {
    return survey_.add_gap(arrival.from, Prober::kWhat, "too many switches have its GUID");
  }
  if (candidate == known.size()) return attach(arrival, add_node(arrival));
  const PortRef port{known[candidate], arrival.info.arrival_port};
  survey_.ask(port, "PortInfo", mad::port_info(port.port),
              [this, arrival, candidate](mad::Data data) {
                if (mad::decode_port_state(data) == PortState::down)
                  return compare_cables(arrival, candidate, 0);
                look_back(arrival, candidate);
              });
}

void Explorer::look_back(const Arrival& arrival, std::size_t candidate) {
  const PortRef port{by_guid_[arrival.info.guid][candidate], arrival.info.arrival_port};
  const PortRef from = arrival.from.value();
  const bool sent =
      survey_.probe(port, [this, arrival, candidate, port, from](const mad::Reply& reply) {
        if (!survey_.accept(reply, from, Prober::kWhat) || survey_.fabric().port(from).peer) return;
        const auto seen = mad::decode_node_info(reply.data);
        if (seen && seen->guid == survey_.fabric().node(from.node).guid &&
            seen->arrival_port == from.port && could_be(arrival, port.node)) {
          return attach(arrival, port.node);
        }
        identify_by_its_cable(arrival, candidate + 1);
      });
  if (!sent) survey_.add_gap(from, Prober::kWhat, "it has the GUID of another switch");
}

void Explorer::ask_arrival(const Arrival& arrival, PortNumber port, mad::Request request,
                           Survey::OnAnswer on_answer) {
  const PortRef from = arrival.from.value();
  const Keys& keys = survey_.request.keys;
  auto route = survey_.route_to(from).then(from.port);
  if (route && port != kManagementPort) route = route->then(port);
  if (!route) return survey_.add_gap(from, Prober::kWhat, std::string(kFlapOrTwin));
  const Guid own = arrival.info.port_guid;
  survey_.scheduler.submit_probe(
      std::move(request).by_route(*route,
                                  port == kManagementPort ? keys.of(own) : keys.beyond(own, port)),
      [this, from, on_answer = std::move(on_answer)](const mad::Reply& reply) {
        if (survey_.accept(reply, from, Prober::kWhat) && !survey_.fabric().port(from).peer) {
          on_answer(reply.data);
        }
      });
}

// The known switch says that the port is down, as it also does when the link flaps. So follow a
// port that is up on both switches: if it leads to the same neighbour port, they are one switch.
void Explorer::compare_cables(const Arrival& arrival, std::size_t candidate, unsigned after_port) {
  const NodeId id = by_guid_[arrival.info.guid][candidate];
  const std::vector<Port>& ports = survey_.fabric().node(id).ports;
  unsigned index = after_port + 1;
  while (index < ports.size() && !ports[index].peer) ++index;
  if (index == ports.size()) return compare_descriptions(arrival, candidate);
  const auto port = static_cast<PortNumber>(index);
  const PortRef peer = ports[index].peer.value();
  const auto on_neighbour = [=, this](mad::Data data) {
    const auto seen = mad::decode_node_info(data);
    const bool is_same = seen && seen->guid == survey_.fabric().node(peer.node).guid &&
                         seen->arrival_port == peer.port;
    if (is_same && could_be(arrival, id)) return attach(arrival, id);
    identify_by_its_cable(arrival, candidate + 1);
  };
  ask_arrival(arrival, kManagementPort, mad::port_info(port), [=, this](mad::Data data) {
    if (mad::decode_port_state(data) == PortState::down) {
      return compare_cables(arrival, candidate, index);
    }
    ask_arrival(arrival, port, mad::node_info(), on_neighbour);
  });
}

void Explorer::compare_descriptions(const Arrival& arrival, std::size_t candidate) {
  const PortRef known{by_guid_[arrival.info.guid][candidate], kManagementPort};
  ask_arrival(arrival, kManagementPort, mad::node_description(), [=, this](mad::Data data) {
    const std::string& description = survey_.fabric().node(known.node).description;
    if (!description.empty() && description != mad::decode_node_description(data)) {
      return identify_by_its_cable(arrival, candidate + 1);
    }
    survey_.add_gap(arrival.from, Prober::kWhat, std::string(kFlapOrTwin));
  });
}

bool Explorer::fits(const Arrival& arrival, NodeId node) const {
  return could_be(arrival, node) &&
         survey_.snapshot.fabric.port({node, arrival.info.arrival_port}).state != PortState::down;
}

bool Explorer::could_be(const Arrival& arrival, NodeId node) const {
  const Node& known = survey_.snapshot.fabric.node(node);
  const mad::NodeInfo& info = arrival.info;
  if (known.type != info.type || known.port_count() != info.port_count ||
      known.system_guid != info.system_guid || known.device_id != info.device_id ||
      (known.is_switch() && known.port(kManagementPort).guid != info.port_guid)) {
    return false;
  }
  const Port& port = known.port(info.arrival_port);
  return !port.peer && arrival.from != PortRef{node, info.arrival_port} &&
         (known.is_switch() || !survey_.has_route({node, info.arrival_port}));
}

NodeId Explorer::add_node(const Arrival& arrival) {
  const mad::NodeInfo& info = arrival.info;
  const NodeId id = survey_.add_node({.type = info.type,
                                      .guid = info.guid,
                                      .system_guid = info.system_guid,
                                      .vendor_id = info.vendor_id,
                                      .device_id = info.device_id,
                                      .revision = info.revision,
                                      .ports = std::vector<Port>(info.port_count + 1)});
  // The P_Key capacity of a switch's external ports is read later, from SwitchInfo.
  Node& node = survey_.fabric().node(id);
  (node.is_switch() ? node.port0_partition_capacity : node.partition_capacity) =
      info.partition_capacity;
  by_guid_[info.guid].push_back(id);
  return id;
}

void Explorer::attach(const Arrival& arrival, NodeId node) {
  Fabric& fabric = survey_.fabric();
  const PortRef entry{node, arrival.info.arrival_port};
  if (arrival.from) fabric.connect(*arrival.from, entry);
  if (survey_.has_route(entry)) return;

  // An adapter answers for the port that a request comes in by, so each port has its own route.
  const bool first_port = std::ranges::none_of(
      fabric.ports_of(node), [&](PortRef each) { return survey_.has_route(each); });
  const PortRef port = survey_.addressed(entry);
  fabric.port(port).guid = arrival.info.port_guid;
  survey_.add_route(port,
                    arrival.from ? *survey_.route_to(*arrival.from).then(arrival.from->port)
                                 : mad::DirectedRoute(),
                    arrival.from);
  if (!arrival.from) survey_.snapshot.origin.local_port = port;
  read_settings(survey_, port, [this, port] { on_settings_read(port); });
  if (!first_port) return;
  survey_.ask(port, "NodeDescription", mad::node_description(), [this, node](mad::Data data) {
    survey_.fabric().node(node).description = mad::decode_node_description(data);
  });
}

void Explorer::on_settings_read(PortRef port) {
  const Fabric& fabric = survey_.fabric();
  // A directed route cannot cross an adapter; it can only start at one.
  std::vector<PortRef> onward;
  if (fabric.node(port.node).is_switch()) {
    onward = fabric.ports_of(port.node);
  } else if (port == survey_.snapshot.origin.local_port) {
    onward = {port};
  }
  std::erase_if(onward, [&](PortRef each) {
    return each.port == kManagementPort || fabric.port(each).state == PortState::down;
  });
  if (!onward.empty()) prober_.add(std::move(onward));
  on_port_read_(port);
}

void Explorer::finish() {
  const Fabric& fabric = survey_.fabric();
  // A cable may have been found from its other end. A port that could not be read may be empty.
  std::erase_if(survey_.snapshot.gaps, [&](const Gap& gap) {
    return gap.what == Prober::kWhat &&
           (fabric.port(*gap.port).peer || fabric.port(*gap.port).state == PortState::unknown);
  });
  for (const Link& link : fabric.links()) {
    for (const PortRef end : {link.a, link.b}) {
      if (fabric.port(end).state != PortState::down) continue;
      survey_.add_gap(
          end, "the link",
          "a request crossed the link, but this end now reports Down, so the link is flapping");
      doubted_.insert(fabric.node(end.node).guid);
    }
  }
  for (const auto& [guid, nodes] : by_guid_) {
    if (nodes.size() < 2) continue;
    for (const NodeId node : nodes) {
      survey_.add_gap(PortRef{node, kManagementPort}, "which node is which",
                      fmt::format("{} nodes have the GUID {}", nodes.size(), guid));
    }
  }
}

}  // namespace ibwarden::sweep
