#include "recent_changes.hpp"

#include <algorithm>

#include "ibwarden/audit/diff.hpp"
#include "ibwarden/os/clock.hpp"

namespace ibwarden::monitor {
namespace {

constexpr std::size_t kMostChanges = 100;
constexpr std::size_t kMostPlacesOfChange = 200;
constexpr unsigned kMostSweepsPassedOver = 2;

// A cable keeps both its ends. Returns whether any place was dropped.
bool cut_short(Places& places) {
  if (places.size() <= kMostPlacesOfChange) return false;
  const auto* next = std::get_if<PortPlace>(&places[kMostPlacesOfChange]);
  const bool splits_a_cable = next != nullptr && next->far_end;
  places.erase(places.begin() + kMostPlacesOfChange - (splits_a_cable ? 1 : 0), places.end());
  places.shrink_to_fit();
  return true;
}

}  // namespace

void RecentChanges::add(Time time, std::string what, Places where) {
  if (cut_short(where)) what += " (only the first places are kept)";
  List list = {{list_->empty() ? 1 : list_->front().serial + 1, os::timestamp(time),
                std::move(what), std::move(where)}};
  std::copy_n(list_->begin(), std::min(list_->size(), kMostChanges - 1), std::back_inserter(list));
  list_ = std::make_shared<const List>(std::move(list));
}

// Causes are added after their effects, and the gravest last, so that they are listed first.
void RecentChanges::add_sweep(Time time, std::shared_ptr<const Snapshot> now,
                              const Report& report) {
  const FindingTracker::Turnover turnover = findings_.update(report);
  if (!compared_) {
    compared_ = std::move(now);
    return add(time, "the watch began");
  }
  for (const std::string& rule : turnover.cleared) add(time, rule + " is no longer found");
  for (const auto& [finding, place] : turnover.raised) {
    add(time,
        fmt::format("{} {}: {}", to_string(finding->severity), finding->rule, finding->message),
        place != nullptr ? Places{*place} : Places());
  }
  // A switch that dies during a sweep is seen in part, and then neither comparison would list it.
  const bool may_be_changing = !now->complete() && compared_->complete();
  if (may_be_changing && passed_over_++ < kMostSweepsPassedOver) return;
  Report differences;
  audit::add_findings(differences, audit::compare(*compared_, *now), *compared_, *now);
  compared_ = std::move(now);
  passed_over_ = 0;
  std::ranges::reverse(differences.findings);
  for (Finding& each : differences.findings) {
    add(time, std::move(each.message), std::move(each.where));
  }
}

std::vector<report::KnownCable> cables_not_seen(const LinkBook& links) {
  std::vector<report::KnownCable> cables;
  for (const auto& [key, link] : links.links()) {
    if (link.up && link.in_sight) continue;
    using End = report::KnownCable::End;
    // The first end is a switch's unless two adapters are cabled to each other and to nothing else.
    cables.push_back({{End{link.name_a, key.first.node, key.first.port, true},
                       End{link.name_b, key.second.node, key.second.port, link.between_switches}},
                      os::timestamp(link.last_up)});
  }
  return cables;
}

}  // namespace ibwarden::monitor
