#include "baseline/recheck.hpp"
#include "cabling/words.hpp"
#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/review_rules.hpp"
#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/units.hpp"
#include "job/victims.hpp"

namespace ibwarden::audit::job {
namespace {

bool is_a_gap(const Finding& finding) { return finding.rule == rules::scan_incomplete.name; }

// A damaged dump, or a scan that could not start, may have lost anything.
bool has_gaps_without_a_place(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.gaps, [](const Gap& gap) {
    return !gap.port || (gap.line != 0 && gap.what != kForwardingTable);
  });
}

// The places of these findings make sense only together.
bool is_one_fault(const Finding& finding) {
  return is_one_of(finding.rule, {rules::topology_duplicate_guid, rules::topology_duplicate_lid,
                                  rules::route_credit_loop, rules::route_possible_credit_loop});
}

class Narrower {
 public:
  // A fault that is gone hurts nobody.
  enum class Tense : std::uint8_t { present, past };

  Narrower(const Job& job, const Victims& victims, Tense tense)
      : job_(job), victims_(victims), tense_(tense) {}

  void narrow(std::vector<Finding>& findings) {
    std::vector<Finding> kept;
    for (Finding& finding : findings) {
      if (narrow(finding)) kept.push_back(std::move(finding));
    }
    findings = std::move(kept);
  }

  // How many warnings' and errors' places were taken out.
  std::size_t elsewhere() const { return elsewhere_; }

 private:
  // False if nothing is left of the finding.
  bool narrow(Finding& finding) {
    if (is_one_of(finding.rule, {rules::sm_none, rules::sm_split, rules::topology_no_links})) {
      set_victims(finding, ~job_.placement.nobody());
      return true;
    }
    if (is_about_managers(finding.rule)) {
      count_elsewhere(finding, 1);
      return false;
    }
    const std::vector<Fault> faults = faults_among(finding.where);
    const bool may_be_anywhere = faults.front().near_end == nullptr ||
                                 (is_a_gap(finding) && has_gaps_without_a_place(job_.snapshot));
    return may_be_anywhere || narrow_places(finding, faults);
  }

  bool narrow_places(Finding& finding, const std::vector<Fault>& faults) {
    Places kept;
    std::size_t concerning = 0;
    HostSet hurt = job_.placement.nobody();
    for (const Fault& fault : faults) {
      const Victims::Harm harm = victims_.of(finding.rule, fault);
      if (harm.hosts.none()) {
        if (is_one_fault(finding)) fault.append_to(kept);
        continue;
      }
      ++concerning;
      if (!harm.is_spare) hurt |= harm.hosts;
      PortPlace& place = *fault.append_to(kept);
      if (tense_ == Tense::past) continue;
      add_to_note(place, harm.remark);
      add_to_note(place, describe_harm(finding, harm));
    }
    const std::size_t others =
        is_one_fault(finding) && concerning != 0 ? 0 : faults.size() - concerning;
    count_elsewhere(finding, others);
    if (concerning == 0) return false;
    if (others != 0) {
      finding.message += fmt::format(" ({} of {} places {} these hosts)", concerning, faults.size(),
                                     concerning == 1 ? "concerns" : "concern");
    }
    finding.where = std::move(kept);
    set_victims(finding, hurt);
    return true;
  }

  void count_elsewhere(const Finding& finding, std::size_t faults) {
    if (finding.severity != Severity::info) elsewhere_ += faults;
  }

  // The least and the most bandwidth that is left to any of these hosts. Nothing if one host's is
  // not known.
  std::optional<std::pair<double, double>> left_to(const HostSet& hosts) const {
    std::optional<std::pair<double, double>> range;
    for (auto host = hosts.find_first(); host != HostSet::npos; host = hosts.find_next(host)) {
      const auto left = job_.traffic.bandwidth_of(host).left;
      if (!left) return std::nullopt;
      if (!range) range = {*left, *left};
      range = {std::min(range->first, *left), std::max(range->second, *left)};
    }
    return range;
  }

  std::string describe_harm(const Finding& finding, const Victims::Harm& harm) const {
    if (harm.is_spare) return "that costs these hosts no bandwidth";
    if (finding.rule == rules::job_missing_host.name) return "";
    const std::string& hosts = job_.placement.list_of(harm.hosts);
    const bool is_unproved =
        is_one_of(finding.rule, {rules::route_possible_drop, rules::route_possible_credit_loop});
    if (is_a_gap(finding) || is_unproved || finding.severity == Severity::info)
      return "may concern " + hosts;
    const auto left = left_to(harm.hosts);
    if (!left) return "hurts " + hosts;
    std::string amount = text::format_bit_rate(left->first);
    if (const std::string most = text::format_bit_rate(left->second); most != amount) {
      amount += " to " + most;
    }
    return fmt::format("hurts {}, with at most {} left{}", hosts, amount,
                       harm.hosts.count() == 1 ? "" : " to each");
  }

  void set_victims(Finding& finding, const HostSet& hosts) const {
    if (tense_ == Tense::past) return;
    if (hosts.none()) finding.severity = Severity::info;
    finding.hurts = job_.placement.list_of(hosts);
    const auto left = left_to(hosts);
    if (left && !is_a_gap(finding)) finding.bits_per_second_left = left->first;
  }

  const Job& job_;
  const Victims& victims_;
  Tense tense_;
  std::size_t elsewhere_ = 0;
};

}  // namespace

void keep_what_concerns(const Job& job, Report& report) {
  const bool had_gaps = std::ranges::any_of(report.findings, is_a_gap);
  const Victims victims(job);
  Narrower narrower(job, victims, Narrower::Tense::present);
  narrower.narrow(report.findings);
  if (report.fixed) Narrower(job, victims, Narrower::Tense::past).narrow(*report.fixed);
  if (had_gaps) report.complete = std::ranges::none_of(report.findings, is_a_gap);
  report.summary.emplace_back("faults_elsewhere", narrower.elsewhere());
  if (narrower.elsewhere() == 0) return;
  report.headlines.push_back(
      fmt::format("{} not concern these hosts; an audit without --hosts lists every fault",
                  counted_that(narrower.elsewhere(), "other fault", "does", "do")));
}

}  // namespace ibwarden::audit::job
