#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/opensm/running.hpp"
#include "ibwarden/text/strings.hpp"
#include "queries.hpp"

// A snapshot holds the SA's answers only to the queries that were chosen when it was taken. If a
// rule has since been widened, one old answer that still matches it does not prove the whole rule.
namespace ibwarden::qos::drift {
namespace {

// One condition of a rule, with the value that a query gives it. The query's other fields are
// empty.
using TestedValue = std::pair<const opensm::MatchRule*, PathQuery>;

// Which pair of hosts carried a value does not matter, so another choice of pairs tests as much.
std::vector<TestedValue> values_tested_by(const PathQuery& query, const opensm::PathModel& model,
                                          Breadth breadth) {
  std::vector<TestedValue> values;
  if (breadth == Breadth::full) {
    values.push_back({nullptr, {.service_id = query.service_id}});
    values.push_back({nullptr, {.qos_class = query.qos_class}});
  }
  const opensm::MatchRule* rule = model.predict(query).rule;
  if (rule == nullptr) return values;
  if (!rule->service_ids.empty()) values.push_back({rule, {.service_id = query.service_id}});
  if (!rule->qos_classes.empty()) values.push_back({rule, {.qos_class = query.qos_class}});
  if (!rule->pkeys.empty()) values.push_back({rule, {.pkey = query.pkey}});
  if (!rule->sources.empty()) values.push_back({rule, {.source = query.source}});
  if (!rule->destinations.empty()) values.push_back({rule, {.destination = query.destination}});
  return values;
}

}  // namespace

void require_saved_answers(const Intent& written, const Snapshot& snapshot, Breadth breadth,
                           Result& result) {
  Report& report = result.report;
  if (!result.paths || !snapshot.paths || !report.complete || !result.differences.empty()) return;
  Intent intent = written;
  opensm::fill_in_omitted_keys(intent.config, &snapshot);
  const AskableHosts hosts(intent, snapshot);
  std::set<TestedValue> tested;
  for (const PathAnswer& answer : *snapshot.paths) {
    for (const TestedValue& value : values_tested_by(answer.query, hosts.model(), breadth)) {
      tested.insert(value);
    }
  }
  std::vector<PathQuery> unanswered = path_queries(intent, snapshot, breadth);
  std::erase_if(unanswered, [&](const PathQuery& query) {
    return std::ranges::all_of(values_tested_by(query, hosts.model(), breadth),
                               [&](const TestedValue& value) { return tested.contains(value); });
  });
  if (unanswered.empty()) return;
  const PathQuery& first = unanswered.front();
  report.complete = false;
  report
      .add(rules::scan_incomplete, {},
           fmt::format("the snapshot lacks the SA's answer to {} that this check needs, such as "
                       "the path from {} to {} with {}",
                       text::counted(unanswered.size(), "path request"),
                       snapshot.fabric.node(first.source.node).name(),
                       snapshot.fabric.node(first.destination.node).name(), conditions_of(first)))
      .fix =
      "run this check on the live fabric, with the same files and options, and save a new "
      "snapshot with -o";
}

}  // namespace ibwarden::qos::drift
