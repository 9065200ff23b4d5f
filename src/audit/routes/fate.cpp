#include "routes/fate.hpp"

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit::routes {

std::string_view what_it_does(Fate fate) {
  switch (fate) {
    case Fate::no_entry: return "has no entry for the LID";
    case Fate::no_such_port: return "sends the LID to a port that has no cable or does not exist";
    case Fate::port_down: return "sends the LID to a port that is down";
    case Fate::link_inactive: return "sends the LID over a link that is not active";
    case Fate::wrong_node: return "delivers the LID to a node that does not hold it";
    case Fate::loop: return "sends the LID round a loop";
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

// If PortInfo shows no LID, the port has none. In a dump, the LID may merely have been left out.
void report_ports_without_lid(const Fabric& fabric, const std::vector<PortRef>& ports,
                              Report& report) {
  Places seen;
  Places unknown;
  for (const PortRef port : ports) {
    (fabric.port(port).settings ? seen : unknown).emplace_back(place_of(fabric, port));
  }
  if (const std::size_t count = seen.size()) {
    report
        .add(rules::route_unreachable, std::move(seen),
             "nothing can be routed to " + text::counted(count, "port") + " without a LID")
        .fix = "check that a subnet manager runs, with sminfo, and read its log";
  }
  if (const std::size_t count = unknown.size()) {
    report.complete = false;
    report
        .add(rules::scan_incomplete, std::move(unknown),
             "routes were not followed to " + text::counted(count, "port") + " with no known LID")
        .fix = "take the topology again while a subnet manager runs";
  }
}

std::string slashed_name(const Fabric& fabric, PortRef port) {
  return fmt::format("{}/{}", fabric.node(port.node).name(), port.port);
}

std::string endpoint_name(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  return node.is_switch() || node.port_count() == 1 ? node.name() : slashed_name(fabric, port);
}

std::string cycle_text(const Fabric& fabric, const std::vector<PortRef>& outputs) {
  std::string text;
  for (const PortRef output : outputs) text += slashed_name(fabric, output) + " -> ";
  return text + slashed_name(fabric, outputs.front());
}

}  // namespace ibwarden::audit::routes
