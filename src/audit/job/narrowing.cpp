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

class Narrower {
 public:
  enum class Tense : std::uint8_t { present, past };

  explicit Narrower(const Job& job) : job_(job), victims_(job) {}

  // False if nothing is left of the finding.
  bool narrow(Finding& finding, Tense tense) {
    if (is_one_of(finding.rule, {rules::sm_none, rules::sm_split, rules::topology_no_links})) {
      if (tense == Tense::present) set_victims(finding, ~job_.placement.nobody());
      return true;
    }
    if (is_gap_anywhere(finding)) return true;
    const std::vector<Fault> faults = faults_among(finding.where);
    if (!is_about_managers(finding.rule) && faults.front().near_end == nullptr) return true;
    // The places of these make sense only together.
    const bool is_one_fault = is_one_of(
        finding.rule,
        {rules::topology_duplicate_guid, rules::topology_duplicate_lid, rules::route_credit_loop});
    // Who is hurt is known only of a fault that is there, and of a gap only who may be.
    const bool names_victims = tense == Tense::present && finding.severity != Severity::info;
    Places kept;
    std::size_t concerning = 0;
    HostSet hurt = job_.placement.nobody();
    for (const Fault& fault : faults) {
      if (is_about_managers(finding.rule)) break;
      const Victims::Harm harm = victims_.of(finding.rule, fault);
      if (harm.hosts.none() && !is_one_fault) continue;
      PortPlace& place = *fault.append_to(kept);
      if (harm.hosts.none()) continue;
      ++concerning;
      if (!names_victims) continue;
      add_to_note(place, harm.remark);
      add_to_note(place, describe_harm(finding, harm));
      if (!harm.is_spare) hurt |= harm.hosts;
    }
    const std::size_t others = is_one_fault && concerning != 0 ? 0 : faults.size() - concerning;
    if (names_victims) elsewhere_ += is_about_managers(finding.rule) ? 1 : others;
    if (concerning == 0) return false;
    if (others != 0) {
      finding.message += fmt::format(" ({} of {} places {} these hosts)", concerning, faults.size(),
                                     concerning == 1 ? "concerns" : "concern");
    }
    finding.where = std::move(kept);
    if (names_victims && hurt.none()) finding.severity = Severity::info;
    if (hurt.any()) set_victims(finding, hurt);
    return true;
  }

  std::size_t elsewhere() const { return elsewhere_; }

 private:
  bool is_gap_anywhere(const Finding& finding) const {
    return is_a_gap(finding) && has_gaps_without_a_place(job_.snapshot);
  }

  // The least and the most. Nothing if one of them is not known.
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
    if (is_a_gap(finding)) return "may concern " + hosts;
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
    finding.hurts = job_.placement.list_of(hosts);
    const auto left = left_to(hosts);
    if (left && !is_a_gap(finding)) finding.bits_per_second_left = left->first;
  }

  const Job& job_;
  Victims victims_;
  std::size_t elsewhere_ = 0;
};

void narrow_all(std::vector<Finding>& findings, Narrower& narrower, Narrower::Tense tense) {
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    if (narrower.narrow(finding, tense)) kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

}  // namespace

void keep_what_concerns(const Job& job, Report& report) {
  const bool had_gaps = std::ranges::any_of(report.findings, is_a_gap);
  Narrower narrower(job);
  narrow_all(report.findings, narrower, Narrower::Tense::present);
  if (report.fixed) narrow_all(*report.fixed, narrower, Narrower::Tense::past);
  if (had_gaps) report.complete = std::ranges::none_of(report.findings, is_a_gap);
  report.summary.emplace_back("faults_elsewhere", narrower.elsewhere());
  if (narrower.elsewhere() == 0) return;
  report.headlines.push_back(
      fmt::format("{} not concern them; an audit without --hosts lists all",
                  counted_that(narrower.elsewhere(), "other fault", "does", "do")));
}

}  // namespace ibwarden::audit::job
