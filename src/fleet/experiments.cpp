#include <algorithm>
#include <deque>

#include "ibwarden/verify/conductor.hpp"
#include "round_runners.hpp"

namespace ibwarden::fleet {
namespace {

// One trial's experiment, while it runs.
struct Seat {
  const rounds::Trial& trial;
  Attempt& attempt;
  verify::Conductor conductor;
};

verify::Conductor conductor_for(const Field& field, const Roster& roster,
                                const rounds::Trial& trial, const verify::Experiment& experiment,
                                verify::Clocking clocking) {
  verify::Record record = verify::new_record(experiment, field.promises);
  for (const rounds::Flow& flow : trial.flows) record.senders.push_back(roster.party(flow.sender));
  record.receiver = roster.party(trial.flows.front().receiver);
  verify::Conductor conductor(experiment, std::move(record), clocking);
  const auto& contended = conductor.record().bottleneck.place;
  if (field.site.snapshot != nullptr && contended != place_of(field.map.outlets(), trial.target)) {
    throw Error("its flows would compete at " + conductor.record().bottleneck.name, "");
  }
  return conductor;
}

verify::Job job_for(const Field& field, const Roster& roster, const Seat& seat) {
  const rounds::Flow& first = seat.trial.flows.front();
  verify::Job job = {.receiver = roster.place_of(first.receiver),
                     .partition = roster.partition_of(first),
                     .classes = field.promises.size(),
                     .flows = seat.conductor.flows(),
                     .phase = *seat.conductor.next()};
  for (const rounds::Flow& flow : seat.trial.flows)
    job.senders.push_back(roster.place_of(flow.sender));
  const std::uint32_t mtu = field.mtu_of(seat.trial);
  for (auto& flows : job.flows) {
    for (verify::PlannedFlow& flow : flows) flow.spec.mtu = mtu;
  }
  return job;
}

void take_job(Seat& seat, verify::Job job) {
  if (!job.failure.empty()) {
    seat.attempt.run.failure = job.failure;
    return seat.conductor.interrupt(std::move(job.failure));
  }
  for (std::size_t i = 0; i < job.senders.size(); ++i) {
    seat.attempt.bytes[i] += bytes_written(job.phase, i);
  }
  try {
    seat.conductor.take(std::move(job.phase));
  } catch (const Error& nothing_moved) {
    seat.conductor.interrupt(nothing_moved.problems().front().cause);
  }
}

// A fleet's record has each port's tables once, apart from what the traffic showed.
void forget_flaws(verify::Record& record) {
  for (verify::Path& path : record.paths) {
    if (path.spread) path.spread->flawed_there = path.spread->flawed_back = {};
    for (auto* hops : {&path.there, &path.back}) {
      for (verify::Hop& hop : *hops) hop.flaw.clear();
    }
  }
}

// The experiments whose next phase comes first. One with fewer senders waits while the others run
// their extra solo phases.
std::vector<Seat*> next_in_step(std::deque<Seat>& seats) {
  std::vector<Seat*> ready;
  for (Seat& seat : seats) {
    const verify::Phase* next = seat.conductor.next();
    if (next == nullptr) continue;
    if (!ready.empty() && comes_before(*next, *ready.front()->conductor.next())) ready.clear();
    if (ready.empty() || !comes_before(*ready.front()->conductor.next(), *next))
      ready.push_back(&seat);
  }
  return ready;
}

}  // namespace

std::vector<Attempt> run_experiments(const Field& field, const Roster& roster,
                                     const rounds::Round& round, unsigned stretch,
                                     const std::function<void(double)>& on_progress) {
  const bool is_model = roster.rig().model().has_value();
  verify::Experiment experiment = field.order.experiment;
  experiment.policy_text.clear();  // the fleet's record has it once
  if (!is_model || stretch != 1)
    experiment.window = stretch * experiment.window.value_or(kWindowOfARound);
  std::vector<Attempt> attempts(round.size());
  std::deque<Seat> seats;
  for (std::size_t i = 0; i < round.size(); ++i) {
    attempts[i].bytes.resize(round[i].flows.size());
    try {
      seats.push_back({round[i], attempts[i],
                       conductor_for(field, roster, round[i], experiment,
                                     is_model ? verify::Clocking::model : verify::Clocking::real)});
    } catch (const Error& error) {
      attempts[i].run.failure = error.problems().front().cause;
    }
  }
  for (auto ready = next_in_step(seats); !ready.empty(); ready = next_in_step(seats)) {
    std::vector<verify::Job> jobs;
    jobs.reserve(ready.size());
    for (const Seat* seat : ready) jobs.push_back(job_for(field, roster, *seat));
    roster.rig().run(jobs);
    for (std::size_t i = 0; i < jobs.size(); ++i) take_job(*ready[i], std::move(jobs[i]));
    const verify::Conductor& one = ready.front()->conductor;
    on_progress(static_cast<double>(one.record().phases.size()) /
                static_cast<double>(one.phase_count()));
  }
  for (Seat& seat : seats) {
    forget_flaws(seat.attempt.experiment.emplace(std::move(seat.conductor).finish()));
  }
  return attempts;
}

double seconds_of_experiments(const Field& field, const rounds::Round& round) {
  std::size_t senders = 1;
  for (const rounds::Trial& trial : round) senders = std::max(senders, trial.flows.size());
  std::chrono::duration<double> total{};
  const auto window = field.order.experiment.window.value_or(kWindowOfARound);
  for (const verify::Phase& phase : phases_of(field.promises, senders, window))
    total += length_of(phase);
  return total.count();
}

}  // namespace ibwarden::fleet
