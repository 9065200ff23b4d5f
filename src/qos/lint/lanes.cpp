#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {
namespace {

std::string numbered(std::string_view prefix, const std::vector<unsigned>& numbers) {
  return fmt::format("{}{}", prefix, numbers.size() > 1 ? "s " : "") + text::ranges(numbers);
}

// Checks where one kind of port sends each SL.
class LaneCheck {
 public:
  LaneCheck(const Subject& subject, const PortProfile& profile, const std::vector<SlUser>& users,
            PortFindings& findings)
      : subject_(subject),
        profile_(profile),
        tables_(subject.config.options.tables(profile.facts.kind)),
        users_(users),
        findings_(findings) {}

  void find_dropped(const PortService& service) const {
    const Affected dropped = affected([&](ServiceLevel sl) { return service.drops(sl); });
    if (dropped.levels.empty()) return;
    add(rules::qos_dropped, Severity::error, dropped, {tables_.sl_to_vl.where},
        fmt::format("VL15 takes {}, so all {} packets are dropped", dropped.text(),
                    dropped.levels.size() > 1 ? "their" : "its"));
  }

  void find_starved(const PortService& service) const {
    const Affected starved = affected([&](ServiceLevel sl) { return service.starves(sl); });
    if (starved.levels.empty()) return;
    std::vector<unsigned> lanes;
    lanes.reserve(starved.levels.size());
    for (const unsigned sl : starved.levels) lanes.push_back(number(service.lanes.at(sl)));
    std::ranges::sort(lanes);
    lanes.erase(std::unique(lanes.begin(), lanes.end()), lanes.end());
    add(rules::qos_starved, starved.who.empty() ? Severity::warning : Severity::error, starved,
        {tables_.sl_to_vl.where, tables_.low.where, tables_.high.where},
        fmt::format("{} {} no weight in either table, so nothing is sent on {}",
                    numbered("VL", lanes), lanes.size() > 1 ? "have" : "has", starved.text()));
  }

  // True if lanes that the author meant to keep apart meet.
  bool find_folded(unsigned data_vls, bool is_hypothetical) const {
    std::map<VirtualLane, std::vector<VirtualLane>> meeting;
    const Lanes meant = meant_lanes(tables_, users_);
    for (unsigned lane = 0; lane < number(kManagementLane); ++lane) {
      if (meant[lane])
        meeting[opensm::folded(VirtualLane(lane), data_vls)].push_back(VirtualLane(lane));
    }
    std::vector<std::string> clauses;
    std::vector<std::string> moves;
    std::vector<FilePlace> where = {tables_.sl_to_vl.where};
    for (const auto& [onto, lanes] : meeting) {
      if (lanes.size() == 1 && lanes[0] != onto)
        moves.push_back(fmt::format("{} runs as {}", lanes[0], onto));
      if (lanes.size() > 1) clauses.push_back(describe_meeting(onto, lanes, where));
    }
    if (clauses.empty() && (moves.empty() || is_hypothetical)) return false;
    const bool is_real = !clauses.empty() && !is_hypothetical;
    findings_.add(profile_,
                  {&rules::qos_folded, is_real ? Severity::warning : Severity::info,
                   clauses.empty() ? text::listed(moves) + ", but no two lanes are merged"
                                   : text::join(clauses, "; "),
                   where, is_hypothetical ? "check your ports with --from, or --data-vls" : "",
                   fmt::format("{} {}", is_hypothetical ? "that have only" : "with",
                               text::counted(data_vls, "data lane"))});
    return !clauses.empty();
  }

 private:
  struct Affected {
    std::vector<unsigned> levels;
    std::vector<std::string> who;
    std::vector<FilePlace> where;

    std::string text() const {
      std::vector<std::string> few = who;
      if (few.size() > 5) {
        few.resize(4);
        few.push_back(fmt::format("{} more", who.size() - 4));
      }
      return numbered("SL", levels) + (who.empty() ? "" : " (" + text::listed(few) + ")");
    }
  };

  template <typename Predicate>
  Affected affected(Predicate is_affected) const {
    Affected result;
    for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
      if (is_affected(ServiceLevel(sl))) result.levels.push_back(sl);
    }
    for (const SlUser& user : users_) {
      if (!is_affected(user.sl)) continue;
      result.who.push_back(user.who);
      result.where.push_back(user.where);
    }
    return result;
  }

  void add(const Rule& rule, Severity severity, const Affected& victims,
           std::vector<FilePlace> where, std::string message) const {
    where.insert(where.end(), victims.where.begin(), victims.where.end());
    findings_.add(profile_, {&rule, severity, std::move(message), std::move(where)});
  }

  std::string describe_meeting(VirtualLane onto, const std::vector<VirtualLane>& lanes,
                               std::vector<FilePlace>& where) const {
    std::vector<std::string> movers;
    std::vector<std::string> sharers;
    for (const VirtualLane lane : lanes) {
      if (lane != onto) movers.push_back(to_string(lane));
      const Affected on_lane =
          affected([&](ServiceLevel sl) { return tables_.sl_to_vl.value.at(number(sl)) == lane; });
      const bool is_class = subject_.policy && !on_lane.who.empty();
      sharers.push_back(is_class ? on_lane.who.front() : numbered("SL", on_lane.levels));
      where.insert(where.end(), on_lane.where.begin(), on_lane.where.end());
    }
    return fmt::format("{} fold{} onto {}, so {} share one lane", text::listed(movers),
                       movers.size() > 1 ? "" : "s", onto, text::listed(sharers));
  }

  const Subject& subject_;
  const PortProfile& profile_;
  const opensm::TableSet& tables_;
  const std::vector<SlUser>& users_;
  PortFindings& findings_;
};

// A raw SL-to-VL table can put two classes on one lane even where the port has lanes to spare.
void find_classes_mapped_together(const Subject& subject, const PortProfile& profile,
                                  PortFindings& findings) {
  const auto& map = subject.config.options.tables(profile.facts.kind).sl_to_vl;
  if (map.value == subject.emitted->compiled.sl_to_vl) return;
  std::map<VirtualLane, std::vector<const TrafficClass*>> on_lane;
  for (const TrafficClass& traffic : subject.policy->classes)
    on_lane[map.value.at(number(traffic.sl))].push_back(&traffic);
  for (const auto& [lane, classes] : on_lane) {
    const bool has_a_share = std::ranges::any_of(
        classes, [](const TrafficClass* one) { return one->share.has_value(); });
    if (classes.size() < 2 || !has_a_share || lane == kManagementLane) continue;
    std::vector<std::string> names;
    names.reserve(classes.size());
    for (const TrafficClass* traffic : classes) names.push_back("'" + traffic->name + "'");
    findings.add(
        profile,
        {&rules::qos_folded,
         Severity::warning,
         fmt::format(
             "the raw sl2vl table puts {} together on {}, so none of them has a guaranteed share",
             text::listed(names), lane),
         {map.where},
         "give each class its own lane in sl2vl, or merge the classes"});
  }
}

void find_classes_on_one_lane(const Subject& subject, Report& report) {
  if (const auto& lack = subject.emitted->compiled.lack_of_lanes) {
    Finding& finding = report.add(rules::qos_folded, {lack->where}, lack->cause);
    finding.severity = Severity::error;
    finding.fix = lack->remedy;
    return;
  }
  std::map<VirtualLane, const TrafficClass*> owners;
  for (const TrafficClass& traffic : subject.policy->classes) {
    if (!traffic.pinned_lane) continue;
    const auto [owner, is_new] = owners.emplace(*traffic.pinned_lane, &traffic);
    if (is_new) continue;
    report
        .add(rules::qos_folded, {owner->second->place, traffic.place},
             fmt::format(
                 "'{}' and '{}' are both pinned to {}, so either can take the other's bandwidth",
                 owner->second->name, traffic.name, owner->first))
        .fix = "give each its own lane, or merge the two";
  }
}

}  // namespace

void lint_lanes(const Subject& subject, Report& report) {
  if (subject.emitted) find_classes_on_one_lane(subject, report);
  const std::vector<SlUser> users =
      sl_users(subject.config, subject.policy ? &*subject.policy : nullptr);
  PortFindings findings(subject);
  for (const PortProfile& profile : subject.target.profiles) {
    const auto service = service_of(subject.config.options, profile.facts, subject.target.mtu);
    if (!service) continue;
    const LaneCheck check(subject, profile, users, findings);
    check.find_dropped(*service);
    if (!profile.carries_data()) continue;
    check.find_starved(*service);
    if (subject.emitted) find_classes_mapped_together(subject, profile, findings);
    const unsigned data_vls = service->program.operational_vls.value_or(profile.facts.link_vls);
    bool lanes_meet = check.find_folded(data_vls, false);
    // With no snapshot, say what would happen on the two sizes of port that are common.
    for (const unsigned fewer : {8U, 4U}) {
      if (!lanes_meet && profile.ports.empty() && fewer < data_vls) {
        lanes_meet = check.find_folded(fewer, true);
      }
    }
  }
  findings.report_to(report);
}

}  // namespace ibwarden::qos
