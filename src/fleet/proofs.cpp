#include "proofs.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/rounds/fewest.hpp"

namespace ibwarden::fleet {
namespace {

class Inquest {
 public:
  Inquest(const Record& record, const Speeds& speeds)
      : record_(record), speeds_(speeds), carries_(record.outlets.size()) {
    proofs_.ports.resize(record.outlets.size());
    for (const Run& run : record.runs) {
      if (run.kind == Run::Kind::contention) take(run);
    }
    for (const Run* run : unsettled_) examine(*run);
    blame();
  }

  Proofs result() && { return std::move(proofs_); }

 private:
  bool is_trunk(PortId port) const { return rounds::joins_switches(record_.outlets, port); }
  bool is_wrong(PortId port) const { return record_.entries[port].tables == Tables::wrong; }

  void take(const Run& run) {
    PortProof& proof = proofs_.ports[run.target];
    proof.last = &run;
    ++proof.tests;
    if (!run.failure.empty() || (!was_steered(record_, run) && is_trunk(run.target))) return;
    if (run.ruling.verdict != Verdict::pass) {
      unsettled_.push_back(&run);
    } else if (proof.pass == nullptr) {
      proof.pass = &run;
    }
    if (!run.ruling.carried_every_class) return;
    for (const Way& way : run.ways) {
      for (const Ports* ports : {&way.there, &way.back}) {
        for (const PortId port : *ports)
          carries_[port] = carries_[port] || was_steered(record_, run) || !is_trunk(port);
      }
    }
  }

  // The queue reaches back from the target to the senders. Any port can drop a class.
  Ports bearing_on(const Run& run) {
    std::set<PortId> queueing;
    std::set<PortId> dropping;
    for (const Way& way : run.ways) {
      queueing.insert(way.there.begin(), std::ranges::find(way.there, run.target));
      if (run.target != way.there.front())
        queueing.insert(way.maybe_there.begin(), way.maybe_there.end());
      if (run.ruling.carried_every_class) continue;
      for (const Ports* ports : {&way.there, &way.back, &way.maybe_there, &way.maybe_back}) {
        dropping.insert(ports->begin(), ports->end());
      }
    }
    queueing.insert(run.target);
    std::erase_if(dropping, [&](PortId port) { return carries_[port]; });
    for (const PortId port : dropping) proofs_.ports[port].may_drop = true;
    const std::set<PortId>& ports = dropping.empty() ? queueing : dropping;
    return {ports.begin(), ports.end()};
  }

  bool crosses_a_slow_port(const Run& run) const {
    const auto is_slow = [&](PortId port) { return speeds_.ports[port].is_slow; };
    return !run.ruling.loses_a_class && std::ranges::any_of(run.ways, [&](const Way& way) {
      return std::ranges::any_of(way.there, is_slow) ||
             std::ranges::any_of(way.maybe_there, is_slow);
    });
  }

  void examine(const Run& run) {
    const Ports bearing = bearing_on(run);
    Ports wrong = bearing;
    std::erase_if(wrong, [&](PortId port) { return !is_wrong(port); });
    for (const PortId port : wrong) proofs_.ports[port].is_in_the_way = true;
    const bool has_failed = run.ruling.verdict == Verdict::fail;
    if (std::ranges::count(wrong, run.target) != 0) wrong = {run.target};
    if (has_failed && wrong.size() == 1 && (was_steered(record_, run) || !is_trunk(wrong.front())))
      convict(wrong.front(), run);
    if (!wrong.empty() || crosses_a_slow_port(run)) {
      if (wrong != Ports{run.target}) block(run);
    } else if (has_failed) {
      // A port that passed may still treat one input badly.
      Ports suspects = bearing;
      std::erase_if(suspects, [&](PortId port) { return proofs_.ports[port].pass != nullptr; });
      symptoms_.push_back({suspects.empty() ? bearing : suspects, &run});
    } else {
      doubtful_.push_back({bearing, &run});
    }
  }

  void convict(PortId port, const Run& run) {
    proofs_.ports[port].is_in_the_way = true;
    const Run*& failure = proofs_.ports[port].failure;
    if (failure == nullptr || (failure->target != port && run.target == port)) failure = &run;
  }

  void block(const Run& run) {
    PortProof& proof = proofs_.ports[run.target];
    proof.is_blocked = proof.is_blocked || proof.last == &run;
  }

  void blame() {
    std::vector<rounds::Suspects> lists;
    std::multimap<PortId, const Run*> runs_by_suspect;
    for (const auto& [ports, run] : symptoms_) {
      lists.push_back(ports);
      for (const PortId port : ports) runs_by_suspect.emplace(port, run);
    }
    for (const Ports& group : rounds::fewest_that_explain(std::move(lists))) {
      const auto [first, end] = runs_by_suspect.equal_range(group.front());
      if (group.size() > 1) proofs_.suspicions.push_back({group, first->second});
      for (const PortId port : group) proofs_.ports[port].is_suspect = group.size() > 1;
      for (auto seen = first; group.size() == 1 && seen != end; ++seen)
        convict(group.front(), *seen->second);
    }
    doubtful_.insert(doubtful_.end(), symptoms_.begin(), symptoms_.end());
    for (const auto& [ports, run] : doubtful_) {
      const auto is_another_culprit = [&, target = run->target](PortId port) {
        return port != target &&
               (proofs_.ports[port].failure != nullptr || proofs_.ports[port].is_suspect);
      };
      if (std::ranges::any_of(ports, is_another_culprit)) block(*run);
    }
  }

  const Record& record_;
  const Speeds& speeds_;
  Proofs proofs_;
  std::vector<bool> carries_;  // by port: it carried every class in some run
  std::vector<const Run*> unsettled_;
  std::vector<Suspicion> symptoms_;  // failures that no table and no slow port explains
  std::vector<Suspicion> doubtful_;  // inconclusive runs that are likewise unexplained
};

}  // namespace

Proofs proofs_in(const Record& record, const Speeds& speeds) {
  return Inquest(record, speeds).result();
}

}  // namespace ibwarden::fleet
