#include "qos_watch.hpp"

#include <algorithm>

#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/qos/drift.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/qos/rules.hpp"

namespace ibwarden::monitor {
namespace {

// The ports' tables can be right while the master runs with QoS off, or keeps an old broadcast
// group.
bool departs_from_policy(const Finding& finding) {
  const bool is_qos_off =
      finding.rule == rules::qos_disabled.name && finding.severity == Severity::error;
  return qos::drift::is_drift(finding) || is_qos_off ||
         finding.rule == rules::qos_multicast_drift.name;
}

}  // namespace

// While hosts boot, links come up in every sweep. Skipping one sweep after each check halves the
// load at such times.
void QosWatch::hurry() {
  sweeps_left_ = std::min<std::uint64_t>(sweeps_left_, just_checked_ ? 1 : 0);
}

bool QosWatch::is_amiss() const {
  return !last_.complete || std::ranges::any_of(last_.findings, departs_from_policy);
}

void QosWatch::take(const Reading& reading) {
  just_checked_ = is_due();
  if (!just_checked_) {
    if (sweeps_left_ > 0) --sweeps_left_;
    return;
  }
  const bool was_amiss = is_amiss();
  try {
    last_ = check_(*reading.snapshot);
  } catch (const Error& error) {
    last_ = {.complete = false};
    last_.add(rules::watch_failing, {}, std::string("QoS cannot be checked: ") + error.what());
  }
  // The audit of the same sweep reports the same gaps.
  std::erase_if(last_.findings,
                [](const Finding& each) { return each.rule == rules::scan_incomplete.name; });
  checked_at_ = reading.time;
  sweeps_left_ = every_ - 1;
  // The manager may have been in the middle of programming the ports.
  if (is_amiss() && !was_amiss) hurry();
}

void QosWatch::add_to(Report& report) const {
  if (!checked_at_) return;
  const std::string when = os::timestamp(*checked_at_);
  report.headlines.push_back("QoS was last checked at " + when);
  report.details.emplace_back("qos_checked_at", when);
  report.findings.insert(report.findings.end(), last_.findings.begin(), last_.findings.end());
  for (const NotChecked& each : last_.not_checked) {
    if (std::ranges::count(report.not_checked, each) == 0) report.not_checked.push_back(each);
  }
  if (last_.complete || !report.complete) return;
  report.complete = false;
  report.add(rules::scan_incomplete, {}, "the last check of QoS could not cover every port").fix =
      "wait for the next check, or run 'ibwarden qos check'";
}

void QosWatch::write(report::Exposition& metrics) const {
  if (!checked_at_) return;
  const auto drifts = std::ranges::count_if(last_.findings, departs_from_policy);
  // A check that saw only a part cannot say that there is none.
  if (drifts != 0 || last_.complete) {
    metrics.gauge("ibwarden_qos_drift", "Ways in which the fabric differs from the policy.",
                  drifts);
  }
  metrics.gauge("ibwarden_qos_check_complete",
                "1 if the last check of QoS read all that it needed.", last_.complete);
  metrics.gauge("ibwarden_qos_check_timestamp_seconds", "When QoS was last checked.",
                in_seconds(checked_at_->time_since_epoch()));
}

}  // namespace ibwarden::monitor
