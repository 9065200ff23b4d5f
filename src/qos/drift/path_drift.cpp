#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "path_terms.hpp"
#include "queries.hpp"

namespace ibwarden::qos::drift {
namespace {

using opensm::MatchRule;
using MaybeSl = std::optional<ServiceLevel>;

class PathCheck {
 public:
  explicit PathCheck(Comparison& comparison)
      : with_(comparison),
        hosts_(with_.intent, with_.snapshot),
        model_(hosts_.model()),
        terms_(with_.intent, with_.snapshot, model_) {}

  void run() {
    if (model_.rejection() && with_.options.qos.value) {
      const auto& [where, cause, remedy] = *model_.rejection();
      with_.report
          .add(rules::qos_policy_rejected, {with_.intent.origin(where)},
               "OpenSM discards the whole policy file: " + cause)
          .fix = remedy;
    }
    if (with_.snapshot.paths) compare_all(*with_.snapshot.paths);
    for (const auto& [mismatch, wrong] : wrong_) report_wrong(mismatch, wrong);
    report_rules_unseen();
    report_hosts_unseen();
    report_topics_unseen();
    terms_.add_doubts(with_.report);
  }

 private:
  struct Wrong {
    std::vector<PathQuery> queries;
    Places lines;
  };

  static PathQuery ends_and_key(const PathQuery& query) {
    return {.source = query.source, .destination = query.destination, .pkey = query.pkey};
  }

  void compare_all(const std::vector<PathAnswer>& answers) {
    for (const PathAnswer& answer : answers) {
      asked_.insert(answer.query);
      if (!answer.sl || with_.intent.knows_partitions) continue;
      connected_.insert(ends_and_key(answer.query));
      // Ports that have a path in one partition must also get one when they name no partition.
      connected_.insert({.source = answer.query.source, .destination = answer.query.destination});
    }
    for (const PathAnswer& answer : answers) compare(answer);
  }

  void compare(const PathAnswer& answer) {
    const opensm::PathPrediction path = model_.predict(answer.query);
    if (!path.certain) return;
    if (path.sl != answer.sl && site_may_explain(answer, path.rule)) {
      undecided_.insert(path.rule);
      ++left_to_the_site_;
      return;
    }
    ++compared_;
    answered_.insert(path.rule);
    if (answer.sl) {
      sources_.insert(answer.query.source);
      destinations_.insert(answer.query.destination);
    }
    std::vector<Mismatch> mismatches;
    if (path.sl != answer.sl) {
      mismatches.push_back({described_sl(answer.sl), described_sl(path.sl)});
    } else if (path.sl) {
      mismatches = terms_.judge(answer, path);
    }
    for (const Mismatch& mismatch : mismatches) note_wrong(wrong_[mismatch], answer.query, path);
  }

  void note_wrong(Wrong& wrong, const PathQuery& query, const opensm::PathPrediction& path) {
    wrong.queries.push_back(query);
    const Place line = with_.intent.origin(path.decided_by);
    if (path.decided_by.line != 0 && std::ranges::count(wrong.lines, line) == 0) {
      wrong.lines.push_back(line);
    }
    for (const NamedClass& each : with_.intent.classes) {
      if (each.sl == path.sl) with_.result.classes_hurt.insert(each.name);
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
  bool site_may_explain(const PathAnswer& answer, const MatchRule* predicted) const {
    if (with_.intent.knows_partitions) return false;
    if (!answer.sl) return !connected_.contains(ends_and_key(answer.query));
    if (model_.policy() == nullptr) return false;
    return std::ranges::any_of(model_.policy()->rules, [&](const MatchRule& rule) {
      const bool may_have_matched =
          rule.level.effective_sl() == answer.sl && opensm::meets_conditions(rule, answer.query);
      return uses_partition_group(rule) && (&rule == predicted || may_have_matched);
    });
  }

  std::string described_sl(MaybeSl sl) const {
    if (!sl) return "no path";
    const auto named = std::ranges::find(with_.intent.classes, *sl, &NamedClass::sl);
    if (named == with_.intent.classes.end() || named->name == to_string(*sl)) return to_string(*sl);
    return fmt::format("{} ({})", *sl, named->name);
  }

  // The finding lists either the sources or the destinations, whichever are fewer. If a port group
  // has a wrong member, that list names it.
  void report_wrong(const Mismatch& mismatch, const Wrong& wrong) {
    const Fabric& fabric = with_.snapshot.fabric;
    Difference difference{.kind = Difference::Kind::path, .queries = wrong.queries};
    std::map<PortRef, const PathQuery*> from;
    std::map<PortRef, const PathQuery*> to;
    for (const PathQuery& query : wrong.queries) {
      difference.ports.push_back(query.source);
      from.emplace(query.source, &query);
      to.emplace(query.destination, &query);
    }
    const bool by_source = from.size() <= to.size();
    Places where = wrong.lines;
    for (const auto& [port, query] : by_source ? from : to) {
      const Node& other = fabric.node((by_source ? query->destination : query->source).node);
      where.emplace_back(place_of(fabric, port,
                                  fmt::format("{} {}, with {}", by_source ? "to" : "from",
                                              other.name(), conditions_of(*query))));
    }
    const std::size_t more = wrong.queries.size() - 1;
    with_.add(std::move(difference), std::move(where),
              fmt::format("the SA answers with {} for {}, but should answer with {}{}",
                          mismatch.found, conditions_of(wrong.queries.front()), mismatch.wanted,
                          more == 0 ? ""
                                    : fmt::format("; the same is true of {}",
                                                  text::counted(more, "more path request"))));
  }

  void report_hosts_unseen() {
    PathCoverage& coverage = with_.result.paths.value();
    coverage.hosts = hosts_.all().size() + hosts_.hidden();
    coverage.hosts_reached = std::ranges::count_if(hosts_.all(), [&](PortRef port) {
      return sources_.contains(port) && destinations_.contains(port);
    });
    auto& not_checked = with_.report.not_checked;
    if (hosts_.hidden() != 0) {
      not_checked.push_back({"the paths of " + text::counted(hosts_.hidden(), "host port"),
                             "they share no partition with the local port, so the SA will not "
                             "answer about them; run this on the master's host"});
    }
    if (left_to_the_site_ != 0) {
      not_checked.push_back({text::counted(left_to_the_site_, "answer") + " of the SA",
                             "they differ from the policy, but the site's partitions could be the "
                             "reason; give the site's opensm.conf with --base"});
    }
  }

  void report_topics_unseen() {
    constexpr std::size_t kMostNamed = 3;
    std::vector<std::string> unseen;
    for (const Topic& topic : survey_topics(with_.intent, hosts_)) {
      // Topics are asked in order, so the answers end at some point.
      const std::vector<PathQuery> queries =
          unseen.size() <= kMostNamed ? topic.queries() : std::vector<PathQuery>(1);
      const auto was_asked = [&](const PathQuery& query) { return asked_.contains(query); };
      if (!std::ranges::all_of(queries, was_asked)) unseen.push_back(topic.what);
    }
    if (unseen.size() > kMostNamed) {
      const std::size_t more = unseen.size() - kMostNamed;
      unseen.resize(kMostNamed);
      unseen.push_back(text::counted(more, "further set") + " of queries");
    }
    if (!unseen.empty()) {
      with_.report.not_checked.push_back(
          {text::join(unseen, "; "),
           "the SA was asked about only some of these; 'qos check --full' sends more queries"});
    }
    with_.report.not_checked.push_back(
        {"whether the SA has an extra rule that applies only to a particular pair of hosts, to "
         "several conditions at once, to a service id outside RDMA-CM's range, or to a P_Key that "
         "the files do not name",
         "an SA does not list its rules"});
  }

  // A few refusals may be the work of the site's partitions. If every host was asked about and no
  // answer was right, nothing shows that the SA follows the policy.
  bool never_gives_the_default() const {
    if (!undecided_.contains(nullptr) || answered_.contains(nullptr)) return false;
    std::set<PortRef> asked_from;
    for (const PathQuery& query : asked_) asked_from.insert(query.source);
    return std::ranges::all_of(hosts_.all(),
                               [&](PortRef port) { return asked_from.contains(port); });
  }

  void report_rules_unseen() {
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
      const char* why =
          "it matches no path between the hosts that the local port may ask the SA about";
      if (undecided_.contains(rule) ||
          (rule != nullptr && !with_.intent.knows_partitions && uses_partition_group(*rule))) {
        why = "it depends on the site's partitions; give the site's opensm.conf with --base";
      } else if (!witnesses(hosts_, rule).empty()) {
        unasked = true;
        why = "the snapshot has no answer from the SA to a query that matches it";
      }
      report.not_checked.push_back(
          {rule == nullptr ? "the default SL of a path"
                           : "the rule at " + to_string(with_.intent.origin(rule->where)),
           why});
    }
    // A difference is a definite failure even if some rules were not tested. A pass needs them all.
    if (!report.complete || !with_.result.differences.empty()) return;
    if (never_gives_the_default()) {
      report.complete = false;
      report
          .add(rules::scan_incomplete, {},
               "the SA gave no path on the default class's SL; either its rules are wrong, or the "
               "site's partitions keep all these hosts apart")
          .fix = "run this on the master's host, and give the site's opensm.conf with --base";
    }
    if (!unasked) return;
    report.complete = false;
    report.add(rules::scan_incomplete, {}, "the SA was not asked about every rule").fix =
        "check the live fabric against these files, and save that with -o";
  }

  Comparison& with_;
  AskableHosts hosts_;
  const opensm::PathModel& model_;
  TermJudge terms_;
  std::map<Mismatch, Wrong> wrong_;
  std::set<PathQuery> asked_;
  std::set<PathQuery> connected_;  // the ends and P_Key of each query that got a path
  std::set<PortRef> sources_;      // the two ends of the paths that were compared
  std::set<PortRef> destinations_;
  std::size_t left_to_the_site_ = 0;
  std::set<const MatchRule*> answered_;  // in both sets, null is the default level
  std::set<const MatchRule*> undecided_;
  std::size_t compared_ = 0;
};

}  // namespace

void compare_paths(Comparison& comparison) { PathCheck(comparison).run(); }

}  // namespace ibwarden::qos::drift
