#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "queries.hpp"

namespace ibwarden::qos::drift {
namespace {

using opensm::MatchRule;
using MaybeSl = std::optional<ServiceLevel>;

std::string described_query(const PathQuery& query) {
  std::vector<std::string> parts;
  if (query.service_id) parts.push_back(fmt::format("service id {:#x}", *query.service_id));
  if (query.pkey) parts.push_back(fmt::format("P_Key {:#06x}", *query.pkey));
  if (query.qos_class) parts.push_back(fmt::format("QoS class {}", *query.qos_class));
  return parts.empty() ? "a plain query" : text::listed(parts);
}

class PathCheck {
 public:
  explicit PathCheck(Comparison& comparison)
      : with_(comparison),
        model_(with_.intent.config, with_.snapshot.fabric, master_of(with_.snapshot),
               with_.snapshot.origin.local_port) {}

  void run() {
    if (model_.rejection() && with_.options.qos.value) {
      const auto& [where, cause, remedy] = *model_.rejection();
      with_.report
          .add(rules::qos_policy_rejected, {with_.intent.origin(where)},
               "OpenSM discards the whole policy file: " + cause)
          .fix = remedy;
    }
    if (with_.snapshot.paths) {
      for (const PathAnswer& answer : *with_.snapshot.paths) compare(answer);
    }
    for (const auto& [sls, wrong] : wrong_) report_wrong(sls.first, sls.second, wrong);
    report_coverage();
  }

 private:
  struct Wrong {
    std::vector<PathQuery> queries;
    Places lines;
  };

  void compare(const PathAnswer& answer) {
    const opensm::PathPrediction path = model_.predict(answer.query);
    if (!path.certain) return;
    if (path.sl != answer.sl && site_may_explain(answer)) {
      undecided_.insert(path.rule);
      return;
    }
    ++compared_;
    answered_.insert(path.rule);
    if (path.sl == answer.sl) return;
    Wrong& wrong = wrong_[{path.sl, answer.sl}];
    wrong.queries.push_back(answer.query);
    const Place line = with_.intent.origin(path.decided_by);
    if (path.decided_by.line != 0 && std::ranges::count(wrong.lines, line) == 0) {
      wrong.lines.push_back(line);
    }
  }

  bool uses_partition_group(const MatchRule& rule) const {
    const auto by_partition = [&](std::size_t index) {
      const opensm::PortGroup& group = model_.policy()->groups.at(index);
      return !group.partitions.empty() || !group.pkeys.empty();
    };
    return std::ranges::any_of(rule.sources, by_partition) ||
           std::ranges::any_of(rule.destinations, by_partition);
  }

  // Without the site's partitions, it is not known who may talk to whom, or who is in a group.
  bool site_may_explain(const PathAnswer& answer) const {
    if (with_.intent.knows_site) return false;
    if (!answer.sl) {
      return std::ranges::none_of(*with_.snapshot.paths, [&](const PathAnswer& other) {
        return other.sl && other.query.source == answer.query.source &&
               other.query.destination == answer.query.destination &&
               other.query.pkey == answer.query.pkey;
      });
    }
    if (model_.policy() == nullptr) return false;
    const MatchRule* predicted = model_.predict(answer.query).rule;
    return std::ranges::any_of(model_.policy()->rules, [&](const MatchRule& rule) {
      return uses_partition_group(rule) &&
             (&rule == predicted || rule.level.effective_sl() == answer.sl);
    });
  }

  std::string described_sl(MaybeSl sl) const {
    if (!sl) return "no path";
    const auto named = std::ranges::find(with_.intent.classes, *sl, &NamedClass::sl);
    if (named == with_.intent.classes.end() || named->name == to_string(*sl)) return to_string(*sl);
    return fmt::format("{} ({})", *sl, named->name);
  }

  void report_wrong(MaybeSl wanted, MaybeSl found, const Wrong& wrong) {
    const Fabric& fabric = with_.snapshot.fabric;
    Difference difference{Difference::Kind::path};
    Places where = wrong.lines;
    for (const PathQuery& query : wrong.queries) {
      difference.ports.push_back(query.source);
      where.emplace_back(
          place_of(fabric, query.source,
                   fmt::format("to {}, with {}", fabric.node(query.destination.node).name(),
                               described_query(query))));
    }
    for (const NamedClass& each : with_.intent.classes) {
      if (each.sl == wanted) with_.result.classes_hurt.insert(each.name);
    }
    const std::size_t more = wrong.queries.size() - 1;
    with_.add(std::move(difference), std::move(where),
              fmt::format("the SA answers {}, not {}, for {}{}", described_sl(found),
                          described_sl(wanted), described_query(wrong.queries.front()),
                          more == 0 ? "" : fmt::format(" and {} more", more)));
  }

  void report_coverage() {
    std::vector<const MatchRule*> all{nullptr};
    if (model_.policy() != nullptr) {
      for (const MatchRule& rule : model_.policy()->rules) all.push_back(&rule);
    }
    Report& report = with_.report;
    const std::size_t rules_answered = answered_.size() - answered_.count(nullptr);
    with_.result.paths = {compared_, all.size() - 1, rules_answered};
    bool unasked = false;
    for (const MatchRule* rule : all) {
      if (answered_.contains(rule)) continue;
      const char* why = "no query between the hosts that this port may ask about reaches it";
      if (undecided_.contains(rule) ||
          (rule != nullptr && !with_.intent.knows_site && uses_partition_group(*rule))) {
        why = "it depends on the site's partitions; give its opensm.conf with --base";
      } else if (!witnesses(model_, with_.intent.config, with_.snapshot.fabric, rule).empty()) {
        unasked = true;
        why = "the snapshot holds no answer to a query that reaches it";
      }
      report.not_checked.push_back(
          {rule == nullptr ? "the default SL of a path"
                           : "the rule at " + to_string(with_.intent.origin(rule->where)),
           why});
    }
    // Drift is a definite result, whatever else is unknown; its absence is not.
    if (!unasked || !report.complete || !with_.result.differences.empty()) return;
    report.complete = false;
    report.add(rules::scan_incomplete, {}, "the SA was not asked about every rule").fix =
        "check the live fabric against these files, and save that with -o";
  }

  Comparison& with_;
  opensm::PathModel model_;
  std::map<std::pair<MaybeSl, MaybeSl>, Wrong> wrong_;  // by the wanted SL and the answered one
  std::set<const MatchRule*> answered_;                 // null is the default, as in the next
  std::set<const MatchRule*> undecided_;
  std::size_t compared_ = 0;
};

}  // namespace

void compare_paths(Comparison& comparison) { PathCheck(comparison).run(); }

}  // namespace ibwarden::qos::drift
