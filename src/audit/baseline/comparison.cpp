#include "baseline/comparison.hpp"

#include <set>

#include "baseline/recheck.hpp"
#include "cabling/words.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/review_rules.hpp"

namespace ibwarden::audit {
namespace {

// The faults of one report, by rule and by where they are in today's fabric.
class FaultIndex {
 public:
  FaultIndex(const Report& report, const PlaceFinder& finder) : finder_(finder) {
    for (const Finding& finding : report.findings) {
      for (const Fault& fault : faults_among(finding.where)) {
        for (auto& [subject, port] : keys_of(finding.rule, fault)) ports_[subject].insert(port);
      }
    }
  }

  // A fault matches by either end of its cable. A fault of a whole node matches each of its ports.
  bool has(const std::string& rule, const Fault& fault) const {
    return std::ranges::any_of(keys_of(rule, fault), [&](const Key& key) {
      const auto found = ports_.find(key.subject);
      if (found == ports_.end()) return false;
      return !key.port || found->second.contains(key.port) || found->second.contains(std::nullopt);
    });
  }

 private:
  using Subject = std::pair<std::string, std::variant<NodeId, std::string>>;  // with its rule
  struct Key {
    Subject subject;
    std::optional<PortNumber> port;
  };

  std::vector<Key> keys_of(const std::string& rule, const Fault& fault) const {
    if (is_about_managers(rule) || fault.places.empty()) return {{{rule, std::string()}}};
    std::vector<Key> keys;
    for (const PortPlace* end : fault.ends()) {
      const bool is_host =
          is_one_of(rule, {rules::topology_missing_adapter, rules::job_missing_host});
      Key& key = keys.emplace_back(Key{{rule, end->node}, end->port});
      if (is_host) continue;
      if (const auto id = finder_.node(*end)) key.subject.second = *id;
    }
    if (!keys.empty()) return keys;
    for (const Place& line : fault.places) {
      keys.push_back({{rule, to_string(std::get<FilePlace>(line))}});
    }
    return keys;
  }

  const PlaceFinder& finder_;
  std::map<Subject, std::set<std::optional<PortNumber>>> ports_;
};

void mark_new_places(Finding& finding, const FaultIndex& earlier) {
  Places marked;
  finding.is_new = false;
  for (const Fault& fault : faults_among(finding.where)) {
    const bool is_new = !earlier.has(finding.rule, fault);
    if (PortPlace* place = fault.append_to(marked)) place->is_new = is_new;
    if (is_new) finding.is_new = true;
  }
  finding.where = std::move(marked);
}

class GoneFaults {
 public:
  GoneFaults(const FaultIndex& current, const Recheck& recheck)
      : current_(current), recheck_(recheck) {}

  void take(const Finding& finding) {
    const std::vector<Fault> faults = faults_among(finding.where);
    Finding mended{finding.rule, finding.severity, finding.message};
    std::size_t count = 0;
    for (const Fault& fault : faults) {
      if (current_.has(finding.rule, fault)) continue;
      const Recheck::Result result = recheck_.of(finding.rule, fault, faults);
      if (!result.is_fixed) {
        doubt(finding, fault, result.words);
        continue;
      }
      ++count;
      if (PortPlace* place = fault.append_to(mended.where)) add_to_note(*place, result.words);
    }
    if (count == 0) return;
    if (count < faults.size()) {
      mended.message += fmt::format(" (fixed in {} of {} places)", count, faults.size());
    }
    fixed_.push_back(std::move(mended));
  }

  void add_to(Report& report) && {
    report.fixed = std::move(fixed_);
    for (auto& [rule, places] : unconfirmed_) {
      report
          .add(rules::baseline_unconfirmed, std::move(places),
               fmt::format("the baseline had {} here, and nothing shows a repair", rule))
          .severity = made_worse_.contains(rule) ? Severity::warning : Severity::info;
    }
    for (const std::string& message : placeless_) {
      report.add(rules::baseline_unconfirmed, {}, message);
    }
  }

 private:
  void doubt(const Finding& finding, const Fault& fault, const std::string& why) {
    if (fault.near_end != nullptr && !is_about_managers(finding.rule)) {
      fault.append_to(unconfirmed_[finding.rule])->note = why;
      if (finding.severity != Severity::info && recheck_.has_lost_its_link(fault))
        made_worse_.insert(finding.rule);
    } else {
      placeless_.insert(fmt::format("the baseline had {}, and {}", finding.rule, why));
    }
  }

  const FaultIndex& current_;
  const Recheck& recheck_;
  std::vector<Finding> fixed_;
  std::map<std::string, Places> unconfirmed_;
  std::set<std::string> made_worse_;  // rules whose faulty link is now down altogether
  std::set<std::string> placeless_;
};

// Returns how many of its faults are new. Those come first, since a report may show only a few.
std::size_t point_out_new_places(Finding& finding) {
  std::vector<Fault> faults = faults_among(finding.where);
  if (faults.front().near_end == nullptr) return finding.is_new == true ? 1 : 0;
  const auto is_new = [](const Fault& fault) { return fault.near_end->is_new == true; };
  const auto fresh = static_cast<std::size_t>(std::ranges::count_if(faults, is_new));
  finding.is_new = fresh != 0;
  if (fresh == 0 || fresh == faults.size()) return fresh;
  std::ranges::stable_partition(faults, is_new);
  Places sorted;
  for (const Fault& fault : faults) {
    add_to_note(*fault.append_to(sorted), is_new(fault) ? "new since the baseline" : "");
  }
  finding.message += fmt::format(" (new in {} of {} places)", fresh, faults.size());
  finding.where = std::move(sorted);
  return fresh;
}

}  // namespace

void compare_findings(const Snapshot& baseline, const Report& earlier, const Snapshot& snapshot,
                      Report& report) {
  const PlaceFinder finder(snapshot.fabric);
  const FaultIndex before(earlier, finder);
  const FaultIndex current(report, finder);
  std::set<std::string> unknowable;
  for (Finding& finding : report.findings) {
    if (!is_a_fault(finding)) continue;
    mark_new_places(finding, before);
    if (finding.is_new == true && !could_show(baseline, finding.rule))
      unknowable.insert(finding.rule);
  }
  for (const std::string& rule : unknowable) {
    report.not_checked.push_back(
        {fmt::format("whether {} was there before", rule),
         "the baseline lacks the data to show this fault, so it counts as new"});
  }
  if (!baseline.complete()) {
    report.not_checked.push_back(
        {"links that went down or slowed in the part that the baseline did not see",
         "the baseline is incomplete"});
  }
  const Recheck recheck(baseline, snapshot, finder);
  GoneFaults gone(current, recheck);
  for (const Finding& finding : earlier.findings) {
    if (is_a_fault(finding)) gone.take(finding);
  }
  std::move(gone).add_to(report);
}

void sum_up_changes(Report& report) {
  std::size_t fixed = 0;
  std::size_t still_bad = 0;
  std::size_t fresh = 0;
  std::size_t unconfirmed = 0;
  for (const Finding& finding : report.fixed.value()) fixed += faults_among(finding.where).size();
  for (Finding& finding : report.findings) {
    const std::size_t faults = faults_among(finding.where).size();
    if (finding.rule == rules::baseline_unconfirmed.name) unconfirmed += faults;
    if (!finding.is_new) continue;
    const std::size_t new_ones = point_out_new_places(finding);
    fresh += new_ones;
    still_bad += faults - new_ones;
  }
  std::string line = fmt::format("Since the baseline: {} fixed, {} still bad, {} new",
                                 text::counted(fixed, "fault"), text::with_commas(still_bad),
                                 text::with_commas(fresh));
  if (unconfirmed != 0) {
    line += fmt::format(", {} not confirmed as fixed", text::with_commas(unconfirmed));
  }
  report.headlines.push_back(std::move(line));
  report.summary.emplace_back("baseline", text::Json::Object{{"fixed", fixed},
                                                             {"still_bad", still_bad},
                                                             {"new", fresh},
                                                             {"unconfirmed", unconfirmed}});
}

}  // namespace ibwarden::audit
