#include <map>
#include <set>

#include "outcome.hpp"
#include "spots.hpp"

namespace ibwarden::report {
namespace {

struct ChangeTally {
  std::size_t places = 0;
  std::set<Labels> named;
};

void tally_changes(const Finding& finding, bool is_fixed, std::map<Labels, ChangeTally>& tallies) {
  const auto tally_for = [&](std::optional<bool> is_new) -> ChangeTally& {
    const char* change = is_new == true ? "new" : "still_bad";
    return tallies[{{"rule", finding.rule}, {"change", is_fixed ? "fixed" : change}}];
  };
  bool has_node = false;
  for (const Spot& spot : spots_of(finding.where)) {
    if (spot.near_end == nullptr) continue;
    has_node = true;
    ChangeTally& tally = tally_for(spot.near_end->is_new);
    ++tally.places;
    Labels labels = {{"node", spot.near_end->node}, {"guid", to_string(spot.near_end->guid)}};
    if (spot.near_end->port) labels.add("port", to_string(*spot.near_end->port));
    if (tally.named.size() < kMostPlacesInMetrics) tally.named.insert(std::move(labels));
  }
  if (!has_node) ++tally_for(finding.is_new).places;
}

}  // namespace

void write_change_gauges(Exposition& metrics, const Report& report) {
  if (!report.fixed) return;
  std::map<Labels, ChangeTally> tallies;
  for (const Finding& finding : *report.fixed) tally_changes(finding, true, tallies);
  for (const Finding& finding : report.findings) {
    if (finding.is_new) tally_changes(finding, false, tallies);
  }
  metrics.family("ibwarden_baseline_places", MetricType::gauge,
                 "Faulty places that are fixed, still bad or new.");
  for (const auto& [labels, tally] : tallies) metrics.sample(labels, tally.places);
  metrics.family(
      "ibwarden_baseline_place_info", MetricType::gauge,
      fmt::format("1 for each of the first {} places that ibwarden_baseline_places counts.",
                  kMostPlacesInMetrics));
  for (const auto& [labels, tally] : tallies) {
    for (const Labels& place : tally.named) metrics.sample(labels, place, 1);
  }
}

}  // namespace ibwarden::report
