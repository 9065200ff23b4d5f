#include "routes/fate.hpp"

#include <algorithm>

namespace ibwarden::audit::routes {

bool knows_every_cable(const Snapshot& snapshot) {
  return std::ranges::all_of(snapshot.gaps,
                             [](const Gap& gap) { return gap.what == kForwardingTable; });
}

Fate fate_at(const Fabric& fabric, PortRef output, bool every_cable_known) {
  const Node& node = fabric.node(output.node);
  // Some dumps give only the ports that have a cable.
  if (!node.has_port(output.port)) {
    return every_cable_known || node.switch_settings ? Fate::no_such_port : Fate::unseen;
  }
  const Port& port = node.port(output.port);
  if (!port.peer) {
    const bool down =
        port.state == PortState::down || (port.state == PortState::unknown && every_cable_known);
    return down ? Fate::port_down : Fate::unseen;
  }
  const auto carries_data = [](PortState state) {
    return state == PortState::active || state == PortState::unknown;
  };
  return carries_data(port.state) && carries_data(fabric.port(*port.peer).state)
             ? Fate::onward
             : Fate::link_inactive;
}

std::string_view what_it_does(Fate fate) {
  switch (fate) {
    case Fate::no_entry: return "has no entry for the LID";
    case Fate::no_such_port: return "sends the LID to a port that has no cable or does not exist";
    case Fate::port_down: return "sends the LID to a port that is down";
    case Fate::link_inactive: return "sends the LID over a link that is not active";
    case Fate::wrong_node: return "delivers the LID to a node that does not hold it";
    default: return "";
  }
}

void add_stop(Places& places, const Fabric& fabric, PortRef port, std::string note) {
  const bool exists = port.port != kManagementPort && fabric.node(port.node).has_port(port.port);
  if (exists) return add_cable(places, fabric, port, std::move(note));
  PortPlace place = place_of(fabric, port, std::move(note));
  if (port.port == kManagementPort) place.port.reset();
  places.emplace_back(std::move(place));
}

std::string port_name(const Fabric& fabric, PortRef port) {
  return fmt::format("{}/{}", fabric.node(port.node).name(), port.port);
}

std::string endpoint_name(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  return node.is_switch() || node.port_count() == 1 ? node.name() : port_name(fabric, port);
}

std::string cycle_text(const Fabric& fabric, const std::vector<PortRef>& outputs) {
  std::string text;
  for (const PortRef output : outputs) text += port_name(fabric, output) + " -> ";
  return text + port_name(fabric, outputs.front());
}

}  // namespace ibwarden::audit::routes
