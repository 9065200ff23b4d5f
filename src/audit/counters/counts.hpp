#pragma once

#include <map>
#include <set>

#include "ibwarden/audit/activity.hpp"
#include "ibwarden/audit/audit.hpp"

namespace ibwarden::audit {

// What one port has counted: since the baseline, or in total if that does not have the port.
class Counts {
 public:
  Counts(const PortCounters& now, std::optional<PortActivity> activity)
      : now_(&now), activity_(activity) {}

  // Absent for totals.
  const std::optional<PortActivity>& activity() const { return activity_; }
  bool has(Counter counter) const { return change(counter).has_value(); }
  // The count, which is a lower bound after a reset or at saturation; 0 if the counter was not
  // read.
  std::uint64_t of(Counter counter) const;
  // The total of a counter that the baseline lacks although it has the port; otherwise 0.
  std::uint64_t total_without_baseline(Counter counter) const;
  bool saturated(Counter counter) const { return now_->saturated(counter); }
  // "SymbolErrorCounter 500" for a total, and "SymbolErrorCounter +500" for a change.
  std::string describe(Counter counter) const;

 private:
  std::optional<CounterChange> change(Counter counter) const;

  const PortCounters* now_;
  std::optional<PortActivity> activity_;
};

// What the checks of counters share. The snapshot must have counters.
class CounterReview {
 public:
  CounterReview(const Snapshot& reviewed, const Options& options, Report& findings);

  const Fabric& fabric() const { return snapshot.fabric; }
  // Absent unless there are two readings.
  const std::optional<Activity>& activity() const { return activity_; }
  std::optional<Counts> at(PortRef port) const;
  std::optional<Counts> at_far_end(PortRef port) const;
  // A port's lane counters in the baseline and now; nulls unless it has both.
  std::pair<const LaneCounters*, const LaneCounters*> lanes_at(PortRef port) const;

  // Since the baseline: the device restarted, or all of the port's counters were cleared.
  bool restarted(PortRef port) const;
  // Since the baseline, the port has come to lead somewhere else.
  bool recabled(PortRef port) const;
  // Whether the link sends bad blocks again. If so, an uncorrectable block loses no data, and the
  // effective bit error rate is judged instead.
  bool retransmits(PortRef port) const;
  // " in 10.0 s", or else nothing.
  std::string in_period() const;

  // A count that some finding accounts for is not listed again.
  void explain(PortRef port, Counter counter) { explained_.emplace(port, counter); }
  bool explained(PortRef port, Counter counter) const {
    return explained_.contains({port, counter});
  }

  const Snapshot& snapshot;
  const Thresholds& limits;
  Report& report;
  // The ports at which an error or discard counter has moved or stopped. Most have none.
  std::vector<std::pair<PortRef, Counts>> eventful;

 private:
  const Snapshot* baseline_;
  std::optional<Activity> activity_;
  std::set<std::pair<PortRef, Counter>> explained_;
};

// In the order in which they run.
void find_flapping(CounterReview& review);
void find_cable_errors(CounterReview& review);
void find_discards(CounterReview& review);
void find_congestion(CounterReview& review);
void describe_traffic(const CounterReview& review);

// A db_csv has counters, but does not say when they were read, so they give no rates.
bool lacks_the_time(const Snapshot& snapshot, const Options& options);

}  // namespace ibwarden::audit
