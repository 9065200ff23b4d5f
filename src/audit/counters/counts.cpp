#include "counts.hpp"

#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

bool has_events(const Counts& counts) {
  return std::ranges::any_of(all_counters_with_optional(), [&](Counter counter) {
    const bool has_counted = counts.of(counter) != 0 || counts.total_without_baseline(counter) != 0;
    return (has_counted || counts.saturated(counter)) && !facts_of(counter).is_traffic();
  });
}

}  // namespace

std::optional<CounterChange> Counts::change(Counter counter) const {
  const auto total = now_->get(counter);
  if (!total) return std::nullopt;
  const CounterChange whole{*total, false, now_->saturated(counter)};
  if (!activity_) return whole;
  if (const auto since = activity_->change(counter)) return since;
  // The causes of discards are read only at a port that has some, so the baseline may lack them.
  const bool all_are_new = facts_of(counter).kind == CounterKind::discard_cause &&
                           now_->get(Counter::transmit_discards) == of(Counter::transmit_discards);
  return all_are_new ? std::optional(whole) : std::nullopt;
}

std::uint64_t Counts::of(Counter counter) const {
  return change(counter).value_or(CounterChange()).increase;
}

std::uint64_t Counts::total_without_baseline(Counter counter) const {
  return has(counter) ? 0 : now_->get(counter).value_or(0);
}

std::string Counts::describe(Counter counter) const {
  if (const std::uint64_t total = total_without_baseline(counter); total != 0) {
    return fmt::format("{} {} in total (the baseline lacks this counter)", name_of(counter),
                       text::with_commas(total));
  }
  const CounterChange changed = change(counter).value_or(CounterChange());
  if (changed.saturated && changed.increase == 0) {
    return fmt::format("{} is saturated at {}", name_of(counter),
                       text::with_commas(now_->get(counter).value_or(0)));
  }
  const char* remark = changed.reset ? " (since a reset)" : "";
  return fmt::format("{} {}{}{}", name_of(counter), activity_ ? "+" : "",
                     text::with_commas(changed.increase),
                     changed.saturated ? " (saturated)" : remark);
}

bool lacks_the_time(const Snapshot& snapshot, const Options& options) {
  if (options.baseline == nullptr || options.elapsed) return false;
  return snapshot.origin.source == Origin::kDbCsv ||
         options.baseline->origin.source == Origin::kDbCsv;
}

CounterReview::CounterReview(const Snapshot& reviewed, const Options& options, Report& findings)
    : snapshot(reviewed),
      limits(options.thresholds),
      report(findings),
      baseline_(options.baseline) {
  if (baseline_ != nullptr && baseline_->counters && !lacks_the_time(snapshot, options)) {
    activity_.emplace(*baseline_, snapshot, options.elapsed);
  }
  for (const auto& [port, counters] : snapshot.counters.value()) {
    const Counts counts(counters, activity_ ? activity_->at(port) : std::nullopt);
    if (has_events(counts)) eventful.emplace_back(port, counts);
    if (retransmits(port)) explain(port, Counter::fec_uncorrectable_blocks);
  }
}

bool CounterReview::retransmits(PortRef port) const {
  const LinkHealth* health = link_health_at(snapshot, port);
  return health != nullptr && health->retransmits();
}

std::optional<Counts> CounterReview::at(PortRef port) const {
  const auto found = snapshot.counters->find(port);
  if (found == snapshot.counters->end()) return std::nullopt;
  return Counts(found->second, activity_ ? activity_->at(port) : std::nullopt);
}

std::optional<Counts> CounterReview::at_far_end(PortRef port) const {
  const auto peer = fabric().port(port).peer;
  return peer ? at(*peer) : std::nullopt;
}

std::pair<const LaneCounters*, const LaneCounters*> CounterReview::lanes_at(PortRef port) const {
  const auto earlier = activity_ ? activity_->earlier(port) : std::nullopt;
  if (!earlier || !baseline_->lanes.contains(*earlier) || !snapshot.lanes.contains(port)) return {};
  return {&baseline_->lanes.at(*earlier), &snapshot.lanes.at(port)};
}

bool CounterReview::restarted(PortRef port) const {
  const auto earlier = activity_ ? activity_->earlier(port.node) : std::nullopt;
  if (!earlier) return false;
  if (baseline_->firmware.contains(*earlier) && snapshot.firmware.contains(port.node) &&
      snapshot.firmware.at(port.node).uptime < baseline_->firmware.at(*earlier).uptime) {
    return true;
  }
  const auto moved = activity_->at(port);
  return moved && moved->change(Counter::transmit_data).value_or(CounterChange()).reset;
}

bool CounterReview::recabled(PortRef port) const {
  const auto earlier = activity_ ? activity_->earlier(port) : std::nullopt;
  if (!earlier) return false;
  const auto was = baseline_->fabric.port(*earlier).peer;
  const auto is = fabric().port(port).peer;
  return was && is &&
         (was->port != is->port ||
          baseline_->fabric.node(was->node).guid != fabric().node(is->node).guid);
}

std::string CounterReview::in_period() const {
  return activity_ ? " in " + text::format_period(activity_->elapsed()) : "";
}

}  // namespace ibwarden::audit
