#include <algorithm>
#include <set>

#include "cabling/sight.hpp"
#include "checks.hpp"
#include "ibwarden/audit/activity.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

// The evidence that a port's link is up but not active. Most dumps have no port states, and there a
// missing LID shows it.
std::optional<std::string> sign_of_inactivity(const Fabric& fabric, const Sight& sight,
                                              PortRef end) {
  const PortState state = fabric.port(end).state;
  if (state == PortState::init || state == PortState::armed) return to_string(state);
  if (state != PortState::unknown || !sight.shows_no_lid(end)) return std::nullopt;
  return fmt::format("LID {}: no manager has set it up", fabric.lid(end));
}

void find_inactive_links(const Snapshot& snapshot, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  const std::vector<Link> links = fabric.links();
  if (links.empty() && snapshot.complete()) {
    Places places;
    for (const NodeId id : fabric.ids()) places.emplace_back(place_of(fabric, id));
    report.add(rules::topology_no_links, std::move(places),
               "no cable was found: the local port is down");
  }
  const Sight sight(snapshot);
  Places inactive;
  std::size_t count = 0;
  bool any_known = links.empty();
  for (const Link& link : links) {
    for (const PortRef end : {link.a, link.b}) {
      any_known |= fabric.port(end).state != PortState::unknown;
      const auto sign = sign_of_inactivity(fabric, sight, end);
      if (!sign) continue;
      add_cable(inactive, fabric, end, *sign);
      ++count;
      break;
    }
  }
  if (count != 0) {
    report.add(rules::link_inactive, std::move(inactive),
               fmt::format("{} of {} trained but did not become active", text::with_commas(count),
                           text::counted(links.size(), "link")));
  }
  if (!any_known) report.not_checked.push_back({"port states", "this file does not hold them"});
}

bool is_trying_to_train(const Port& port) {
  return port.state == PortState::down && (port.physical_state == PhysicalState::training ||
                                           port.physical_state == PhysicalState::error_recovery);
}

void find_untrained_ports(const Snapshot& snapshot, const Snapshot* baseline, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  const auto was_too = [&](PortRef port) {
    const auto node =
        baseline != nullptr ? baseline->fabric.find(fabric.node(port.node).guid) : std::nullopt;
    return node && baseline->fabric.node(*node).has_port(port.port) &&
           is_trying_to_train(baseline->fabric.port({*node, port.port}));
  };
  Places lasting;
  Places passing;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      if (port.port == kManagementPort || !is_trying_to_train(fabric.port(port))) continue;
      (was_too(port) ? lasting : passing)
          .emplace_back(place_of(fabric, port, to_string(fabric.port(port).physical_state)));
    }
  }
  if (!lasting.empty()) {
    Finding& finding = report.add(rules::link_untrained, lasting,
                                  fmt::format("{} failed to train, as in the baseline",
                                              text::counted(lasting.size(), "port")));
    finding.severity = Severity::warning;
    finding.fix = "reseat or replace the cable, and compare the speeds that its ends enable";
  }
  if (!passing.empty()) {
    report.add(rules::link_untrained, passing,
               fmt::format("{} had not finished training", text::counted(passing.size(), "port")));
  }
}

// Most dumps leave out the ports that are down, and an incomplete one leaves out more.
bool is_known_to_be_down(const Snapshot& snapshot, PortRef ref) {
  const Port& port = snapshot.fabric.port(ref);
  return !port.peer && (port.state == PortState::down ||
                        (port.state == PortState::unknown && snapshot.complete()));
}

void find_lost_links(const Snapshot& snapshot, const Snapshot& baseline, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  const Activity activity(baseline, snapshot, Seconds());
  std::set<std::string> hosts;
  for (const Node& node : fabric.nodes()) hosts.insert(host_name(node));
  hosts.erase("");
  std::set<PortRef> seen;
  Places faults;
  Places turned_off;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      const auto earlier = activity.earlier(port);
      const auto peer = earlier ? baseline.fabric.port(*earlier).peer : std::nullopt;
      if (!peer || !is_known_to_be_down(snapshot, port)) continue;
      if (!seen.insert(std::min(*earlier, *peer)).second) continue;
      const Node& far = baseline.fabric.node(peer->node);
      const bool host_is_gone = far.type == NodeType::adapter && !fabric.find(far.guid) &&
                                !hosts.contains(host_name(far));
      add_cable(host_is_gone ? turned_off : faults, baseline.fabric, *earlier);
    }
  }
  if (!faults.empty()) {
    report.add(
        rules::link_went_down, faults,
        fmt::format("{} went down since the baseline", text::counted(faults.size() / 2, "link")));
  }
  if (!turned_off.empty()) {
    Finding& finding = report.add(rules::link_went_down, turned_off,
                                  fmt::format("{} to hosts that have left the fabric went down",
                                              text::counted(turned_off.size() / 2, "link")));
    finding.severity = Severity::info;
    finding.fix = "nothing, if these hosts are off";
  }
}

}  // namespace

void check_states(const Snapshot& snapshot, const Options& options, Report& report) {
  find_inactive_links(snapshot, report);
  if (options.baseline != nullptr) find_lost_links(snapshot, *options.baseline, report);
  find_untrained_ports(snapshot, options.baseline, report);
}

}  // namespace ibwarden::audit
