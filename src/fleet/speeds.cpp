#include "speeds.hpp"

#include <algorithm>
#include <cmath>

#include "culprits.hpp"

namespace ibwarden::fleet {
namespace {

// A port may pass small replies, and drop full packets.
enum class Moved : std::uint8_t { nothing, replies, data };

struct Load {
  double carried = 0;
  double offered = 0;
};

// Flows that ran together, and what each of their ports sent.
struct Sighting {
  const Run* run;
  std::vector<std::pair<const Way*, double>> flows;
  std::map<PortId, Load> loads;
  bool is_overloaded = false;
};

class Diagnosis {
 public:
  explicit Diagnosis(const Record& record) : record_(record), moved_(record.outlets.size()) {
    speeds_.ports.resize(record.outlets.size());
    for (const Run& run : record.runs) take(run);
    if (!record.setting.has_line_rates) return;
    for (const Sighting& sighting : sightings_) examine(sighting);
    blame_for(std::move(symptoms_), record.outlets, speeds_);
  }

  Speeds result() && { return std::move(speeds_); }

 private:
  double rate(PortId port) const { return record_.outlets[port].bits_per_second; }

  double narrowest(const Way& way) const {
    return rate(std::ranges::min(way.there, {}, [&](PortId port) { return rate(port); }));
  }

  // Adaptive routing may have put all the flows on the slowest link that they can take.
  bool may_have_filled_a_detour(const Sighting& sighting) const {
    Load load;
    double least = HUGE_VAL;
    for (const auto& [way, carried] : sighting.flows) {
      if (way->maybe_there.empty()) continue;
      load = {load.carried + carried, load.offered + narrowest(*way)};
      for (const PortId port : way->maybe_there) least = std::min(least, rate(port));
    }
    return load.offered > 1.01 * least && load.carried >= kEnough * least;
  }

  void take(const Run& run) {
    if (run.kind == Run::Kind::transfer && run.is_retest) ++speeds_.ports[run.target].retests;
    if (!run.failure.empty()) return;
    if (run.kind == Run::Kind::loopback) {
      // A driver may refuse loopback.
      if (run.rates.front() > 0 && run.disturbance.empty())
        speeds_.loopbacks[run.target] = run.rates.front();
    } else if (run.kind == Run::Kind::transfer) {
      add_sighting(run, run.rates);
    } else {
      // An experiment that lost a class has no rates, and others look for where it was lost.
      const std::vector<double>& solos = run.ruling.solo_rates;
      for (std::size_t i = 0; i < solos.size(); ++i) {
        if (solos[i] > 0) credit({&run, {{&run.ways[i], solos[i]}}});
      }
      const std::vector<double>& joint = run.ruling.joint_rates;
      if (std::ranges::any_of(joint, [](double one) { return one > 0; })) add_sighting(run, joint);
    }
  }

  void add_sighting(const Run& run, const std::vector<double>& rates) {
    Sighting sighting = {&run};
    for (std::size_t i = 0; i < rates.size(); ++i)
      sighting.flows.emplace_back(&run.ways[i], rates[i]);
    credit(std::move(sighting));
  }

  void credit(Sighting sighting) {
    for (const auto& [way, carried] : sighting.flows) {
      for (const PortId port : way->there) {
        sighting.loads[port].carried += carried;
        sighting.loads[port].offered += narrowest(*way);
      }
      if (carried == 0) continue;
      for (const PortId port : way->there) moved_[port] = Moved::data;
      for (const PortId port : way->back) moved_[port] = std::max(moved_[port], Moved::replies);
    }
    const auto is_overloaded = [&](const auto& one) {
      return one.second.offered > 1.01 * rate(one.first);
    };
    sighting.is_overloaded = std::ranges::any_of(sighting.loads, is_overloaded);
    const bool fell_short = falls_short(sighting);
    const bool is_excused = fell_short && may_have_filled_a_detour(sighting);
    const bool is_short = fell_short && !is_excused;
    for (auto& [port, load] : sighting.loads) {
      // Flows that share an overloaded port get any part of it.
      const bool is_held_back = sighting.is_overloaded && !is_overloaded(std::pair(port, load));
      const bool could_take_no_more = is_excused || (is_held_back && !is_short);
      load.offered = std::min(load.offered, could_take_no_more ? load.carried : rate(port));
      if (!was_steered(record_, *sighting.run) && rounds::joins_switches(record_.outlets, port))
        continue;
      PortSpeed& speed = speeds_.ports[port];
      speed.may_have_met_a_narrow_way |= is_excused;
      if (load.carried > speed.carried || speed.round == 0) speed.round = sighting.run->round;
      speed.carried = std::max(speed.carried, load.carried);
      if (!is_held_back) speed.offered = std::max(speed.offered, load.offered);
    }
    if (is_short && sighting.run->disturbance.empty()) sightings_.push_back(std::move(sighting));
  }

  bool falls_short(const Sighting& sighting) const {
    if (!sighting.is_overloaded) {
      return std::ranges::any_of(sighting.flows, [&](const auto& flow) {
        return flow.second < kEnough * narrowest(*flow.first);
      });
    }
    const PortId target = sighting.run->target;
    const Load& load = sighting.loads.at(target);
    return load.carried < kEnough * std::min(load.offered, rate(target));
  }

  // Flows of one run share a lane, where one that is held back holds back the others.
  void examine(const Sighting& sighting) {
    const auto dead = std::ranges::find(sighting.flows, 0, &std::pair<const Way*, double>::second);
    if (dead != sighting.flows.end()) return suspect_of_dropping(*sighting.run, *dead->first);
    Symptom possible;
    Symptom likely;
    for (const auto& [port, load] : sighting.loads) {
      PortSpeed& speed = speeds_.ports[port];
      speed.was_on_a_slow_way = true;
      if (speed.carried >= kEnough * load.offered) continue;
      possible[port] = load.carried;
      if (speed.carried <= kClearlyMore * load.carried) likely[port] = load.carried;
    }
    // No rate is ever credited to a port that packets only may have taken, so none is cleared.
    for (const auto& [way, carried] : sighting.flows) {
      for (const PortId port : way->maybe_there) {
        speeds_.ports[port].was_on_a_slow_way = true;
        possible[port] = likely[port] = carried;
      }
    }
    if (possible.size() == 1) speeds_.ports[possible.begin()->first].was_isolated = true;
    add_symptom(*sighting.run, likely.empty() ? possible : likely);
  }

  void suspect_of_dropping(const Run& run, const Way& way) {
    if (record_.setting.purpose == Purpose::proof) return;  // a table may drop the class
    Symptom symptom;
    for (const PortId port : way.there) {
      if (moved_[port] != Moved::data) symptom[port] = 0;
    }
    for (const PortId port : way.back) {
      if (moved_[port] == Moved::nothing) symptom[port] = 0;
    }
    for (const Ports* ports : {&way.maybe_there, &way.maybe_back}) {
      for (const PortId port : *ports) symptom[port] = 0;
    }
    for (const auto& [port, nothing] : symptom) {
      PortSpeed& speed = speeds_.ports[port];
      speed.was_on_a_slow_way = speed.may_drop = true;
      speed.was_isolated |=
          rounds::cable_of(symptom.begin()->first) == rounds::cable_of(symptom.rbegin()->first);
    }
    add_symptom(run, symptom);
  }

  // Flows that cannot be steered get in each other's way, so they accuse only a host's own cable.
  // The exception is flows whose possible paths are known, since the plan kept those apart.
  void add_symptom(const Run& run, const Symptom& symptom) {
    const auto is_trunk = [&](const auto& one) {
      return rounds::joins_switches(record_.outlets, one.first);
    };
    const auto has_detours = [](const Way& way) { return !way.maybe_there.empty(); };
    const bool is_placed = was_steered(record_, run) || std::ranges::any_of(run.ways, has_detours);
    if (!is_placed && std::ranges::all_of(symptom, is_trunk)) return;
    if (symptom.empty()) return speeds_.unsteady.push_back(&run);
    symptoms_.push_back(symptom);
  }

  const Record& record_;
  Speeds speeds_;
  std::vector<Moved> moved_;
  std::vector<Sighting> sightings_;  // only the sightings whose rates were too low
  std::vector<Symptom> symptoms_;
};

}  // namespace

Speeds speeds_in(const Record& record) { return Diagnosis(record).result(); }

}  // namespace ibwarden::fleet
