#include <map>

#include "event.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/diff.hpp"

namespace ibwarden::monitor {
namespace {

// The kind of event that a history stores for each difference.
const std::map<std::string_view, std::string_view>& event_kinds() {
  static const std::map<std::string_view, std::string_view> by_rule = {
      {rules::diff_node_removed.name, "node-removed"},
      {rules::diff_node_added.name, "node-added"},
      {rules::diff_node_replaced.name, "node-replaced"},
      {rules::diff_node_renamed.name, "node-renamed"},
      {rules::diff_link_moved.name, kinds::link_moved},
      {rules::diff_lid_changed.name, "lid-changed"},
      {rules::diff_manager_changed.name, "manager-changed"},
      {rules::diff_state_changed.name, "state-changed"},
      {rules::diff_qos_changed.name, "qos-changed"},
      {rules::diff_partitions_changed.name, "partitions-changed"},
  };
  return by_rule;
}

}  // namespace

void add_differences(Events& events, Catalog& catalog, const Snapshot& before,
                     const Snapshot& now) {
  Report report;
  audit::add_findings(report, audit::compare(before, now), before, now);
  for (const Finding& finding : report.findings) {
    const auto known = event_kinds().find(finding.rule);
    if (known == event_kinds().end()) continue;
    const std::string kind(known->second);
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
