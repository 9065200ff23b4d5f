#include <algorithm>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {

void check_states(const Snapshot& snapshot, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  const std::vector<Link> links = fabric.links();
  if (links.empty() && snapshot.complete()) {
    Places places;
    for (const NodeId id : fabric.ids()) places.emplace_back(place_of(fabric, id));
    report.add(rules::topology_no_links, std::move(places),
               "no cable was found: the local port is down");
  }
  Places inactive;
  std::size_t count = 0;
  bool any_known = links.empty();
  for (const Link& link : links) {
    for (const PortRef end : {link.a, link.b}) {
      const PortState state = fabric.port(end).state;
      any_known |= state != PortState::unknown;
      if (state != PortState::init && state != PortState::armed) continue;
      add_cable(inactive, fabric, end, to_string(state));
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

}  // namespace ibwarden::audit
