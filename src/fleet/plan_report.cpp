#include <algorithm>

#include "reports.hpp"
#include "round_runners.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

Outcomes first_rounds(const Schedule& schedule, Purpose purpose) {
  Outcomes outcomes;
  for (const Entry& entry : schedule.entries) {
    outcomes.push_back({entry.standing == Standing::planned ? State::planned : State::unprovable});
  }
  unsigned count = 0;
  const auto mark = [&](PortId port) {
    if (outcomes[port].round == 0) outcomes[port].round = count;
  };
  for (const rounds::Round& round :
       purpose == Purpose::proof ? schedule.contention : schedule.transfers) {
    ++count;
    for (const rounds::Trial& trial : round) {
      mark(trial.target);
      if (purpose == Purpose::scan) std::ranges::for_each(trial.flows.front().there, mark);
    }
  }
  return outcomes;
}

Table plan_table(const Record& record, const Outcomes& outcomes) {
  std::array<std::array<std::size_t, 2>, kPortKinds.size()> counts{};
  for (const PortId port : listed_ports(record)) {
    ++counts.at(number(kind_of(record.outlets, port)))
          .at(outcomes[port].state == State::planned ? 0 : 1);
  }
  Table table = {
      .columns = {"", "planned",
                  record.setting.purpose == Purpose::proof ? "unprovable" : "out of reach"}};
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    const auto [planned, others] = counts.at(kind);
    if (planned + others == 0) continue;
    table.rows.push_back(
        {std::string(kPortKinds.at(kind)), text::with_commas(planned), text::with_commas(others)});
  }
  return table;
}

}  // namespace

Report report_plan(const Field& field, const Schedule& schedule, const Record& opening) {
  double seconds = static_cast<double>(schedule.transfers.size()) * seconds_of_transfers(field);
  for (const rounds::Round& round : schedule.contention)
    seconds += seconds_of_experiments(field, round);
  std::size_t most_at_once = 0;
  for (const Rounds* planned : {&schedule.contention, &schedule.transfers}) {
    for (const rounds::Round& round : *planned) most_at_once = std::max(most_at_once, round.size());
  }
  const bool is_proof = field.order.purpose == Purpose::proof;
  Report plan;
  plan.headlines = {fmt::format(
      "plan: {} {} with {} on {}, in {} with up to {} in each; about {} of traffic, and more for "
      "retests",
      is_proof ? "contend" : "fill",
      text::counted(std::ranges::count(schedule.entries, Standing::planned, &Entry::standing),
                    "port"),
      text::counted(opening.setting.adapters, "adapter"),
      text::counted(opening.setting.hosts, "host"), text::counted(schedule.rounds(), "round"),
      text::counted(most_at_once, "test"), about_seconds(seconds))};
  if (field.site.snapshot == nullptr && field.site.places.empty()) {
    plan.headlines.emplace_back(
        "this plan counts each name as one adapter; a real run uses all adapters of each host");
  }
  plan.summary = {
      {"rounds", schedule.rounds()}, {"seconds", seconds}, {"most_at_once", most_at_once}};
  const Outcomes outcomes = first_rounds(schedule, field.order.purpose);
  list_outcomes(opening, outcomes, {}, plan);
  if (Table table = plan_table(opening, outcomes); !table.rows.empty())
    plan.tables.push_back(std::move(table));
  add_circumstances(opening, plan);
  plan.complete = false;
  plan.not_checked.insert(plan.not_checked.begin(),
                          {is_proof ? "the policy" : "the rates",
                           "this is only the plan; give --yes to run it, or --simulate"});
  return plan;
}

}  // namespace ibwarden::fleet
