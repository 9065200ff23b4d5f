#include "event.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/diff.hpp"

namespace ibwarden::monitor {

void add_differences(Events& events, Catalog& catalog, const Snapshot& before,
                     const Snapshot& now) {
  Report report;
  audit::add_findings(report, audit::compare(before, now), before, now);
  for (const Finding& finding : report.findings) {
    const std::string kind = finding.rule.substr(finding.rule.find('.') + 1);
    if (kind.starts_with("link-") && finding.rule != rules::diff_link_moved.name) continue;
    for (const Place& each : finding.where) {
      const auto& place = std::get<PortPlace>(each);
      const PortId id = catalog.id_of({place.guid, place.port.value_or(kManagementPort)});
      if (place.far_end) {
        events.back().peer = id;
      } else {
        events.push_back(
            {kind, finding.message + (place.note.empty() ? "" : ": " + place.note), id});
      }
    }
  }
}

}  // namespace ibwarden::monitor
