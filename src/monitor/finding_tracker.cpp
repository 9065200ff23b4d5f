#include "finding_tracker.hpp"

#include "ibwarden/audit/manager_rules.hpp"

namespace ibwarden::monitor {

FindingTracker::Turnover FindingTracker::update(const Report& report) {
  Turnover turnover;
  decltype(raised_) found;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::info) continue;
    const auto known = raised_.find(finding.rule);
    const bool new_rule = known == raised_.end();
    auto& places = found.try_emplace(finding.rule, std::set<PortKey>()).first->second;
    const PortPlace* first_new = nullptr;
    for (const Place& each : finding.where) {
      const auto* place = std::get_if<PortPlace>(&each);
      if (place == nullptr) continue;
      const PortKey key = {place->guid, place->port.value_or(kManagementPort)};
      places->insert(key);
      const bool is_new = new_rule || (known->second && !known->second->contains(key));
      if (is_new && first_new == nullptr) first_new = place;
    }
    if (new_rule || first_new != nullptr) turnover.raised.push_back({&finding, first_new});
  }
  for (auto& [rule, places] : raised_) {
    // Without a master the audit does not look for a standby, so that finding has not been cleared.
    const bool is_hidden =
        rule == rules::sm_no_standby.name && found.contains(std::string(rules::sm_none.name));
    if (report.complete && !is_hidden) {
      if (!found.contains(rule)) turnover.cleared.push_back(rule);
      continue;
    }
    // What a partial sweep does not find may still be there.
    const auto [kept, was_missing] = found.try_emplace(rule, places);
    if (!was_missing && places) kept->second->merge(*places);
  }
  raised_ = std::move(found);
  return turnover;
}

}  // namespace ibwarden::monitor
