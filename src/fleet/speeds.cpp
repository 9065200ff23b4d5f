#include "speeds.hpp"

#include <algorithm>

#include "ibwarden/rounds/fewest.hpp"

namespace ibwarden::fleet {
namespace {

// A port that has carried this much more was not what held a flow back.
constexpr double kClearlyMore = 1.15;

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

// Too little moved, and one or more of these ports are why. Each has what it carried meanwhile.
using Symptom = std::map<PortId, double>;

class Diagnosis {
 public:
  explicit Diagnosis(const Record& record) : record_(record), moved_(record.outlets.size()) {
    speeds_.ports.resize(record.outlets.size());
    for (const Run& run : record.runs) take(run);
    if (!record.setting.has_line_rates) return;
    for (const Sighting& sighting : sightings_) examine(sighting);
    blame_adapters();
    blame_cables();
  }

  Speeds result() && { return std::move(speeds_); }

 private:
  double rate(PortId port) const { return record_.outlets[port].bits_per_second; }

  double narrowest(const Way& way) const {
    return rate(std::ranges::min(way.there, {}, [&](PortId port) { return rate(port); }));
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
    const bool is_short = falls_short(sighting);
    for (auto& [port, load] : sighting.loads) {
      // Flows that share an overloaded port get any part of it.
      const bool is_held_back = sighting.is_overloaded && !is_overloaded(std::pair(port, load));
      load.offered = std::min(load.offered, is_held_back && !is_short ? load.carried : rate(port));
      if (!sighting.run->is_steered && rounds::joins_switches(record_.outlets, port)) continue;
      PortSpeed& speed = speeds_.ports[port];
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
    for (const auto& [port, nothing] : symptom) {
      PortSpeed& speed = speeds_.ports[port];
      speed.was_on_a_slow_way = speed.may_drop = true;
      speed.was_isolated |=
          rounds::cable_of(symptom.begin()->first) == rounds::cable_of(symptom.rbegin()->first);
    }
    add_symptom(run, symptom);
  }

  // Flows that cannot be steered get in each other's way, so they accuse only a host's own cable.
  void add_symptom(const Run& run, const Symptom& symptom) {
    const auto is_trunk = [&](const auto& one) {
      return rounds::joins_switches(record_.outlets, one.first);
    };
    if (!run.is_steered && std::ranges::all_of(symptom, is_trunk)) return;
    if (symptom.empty()) return speeds_.unsteady.push_back(&run);
    symptoms_.push_back(symptom);
  }

  // Healthy adapters may be slower in loopback than their links, so the good ones set the mark.
  double usual_loopback(double line_rate) const {
    double best = 0;
    for (const auto& [port, figure] : speeds_.loopbacks) {
      const bool is_good =
          speeds_.ports[port].is_cleared() && speeds_.ports[rounds::peer_of(port)].is_cleared();
      if (is_good && rate(port) == line_rate) best = std::max(best, figure);
    }
    return best > 0 ? std::min(best, line_rate) : line_rate;
  }

  void blame_adapters() {
    std::map<double, double> usual;
    std::map<PortId, Culprit> adapters;
    std::erase_if(symptoms_, [&](const Symptom& symptom) {
      bool is_explained = false;
      for (const auto& [port, carried] : symptom) {
        const auto adapter = adapter_on(record_.outlets, port);
        const auto loopback = adapter ? speeds_.loopbacks.find(*adapter) : speeds_.loopbacks.end();
        if (loopback == speeds_.loopbacks.end()) continue;
        if (!usual.contains(rate(port))) usual[rate(port)] = usual_loopback(rate(port));
        if (loopback->second >= kEnough * usual[rate(port)] ||
            loopback->second > kClearlyMore * carried)
          continue;
        Culprit& culprit =
            adapters
                .try_emplace(loopback->first,
                             Culprit{Culprit::Kind::adapter, {port}, true, loopback->second})
                .first->second;
        if (speeds_.ports[port].carried < speeds_.ports[culprit.ports.front()].carried)
          culprit.ports = {port};
        is_explained = speeds_.ports[port].is_slow = true;
      }
      return is_explained;
    });
    for (auto& [port, culprit] : adapters) speeds_.culprits.push_back(std::move(culprit));
  }

  void blame_cables() {
    std::vector<rounds::Suspects> by_cable;
    std::vector<bool> is_suspect(record_.outlets.size());
    for (const Symptom& symptom : symptoms_) {
      rounds::Suspects& cables = by_cable.emplace_back();
      for (const auto& [port, carried] : symptom) {
        cables.push_back(rounds::cable_of(port));
        is_suspect[port] = true;
      }
      std::ranges::sort(cables);
      cables.erase(std::unique(cables.begin(), cables.end()), cables.end());
    }
    for (const rounds::Suspects& group : rounds::fewest_that_explain(std::move(by_cable))) {
      Culprit culprit = {Culprit::Kind::one_of_several};
      for (const PortId cable : group) {
        Ports ends = {2 * cable, 2 * cable + 1};
        std::erase_if(ends, [&](PortId port) { return !is_suspect[port]; });
        for (const PortId port : ends) {
          speeds_.ports[port].is_slow = true;
          speeds_.ports[port].is_unexplained = group.size() > 1;
          culprit.was_isolated |= speeds_.ports[port].was_isolated;
        }
        culprit.ports.push_back(
            std::ranges::min(ends, {}, [&](PortId port) { return speeds_.ports[port].carried; }));
      }
      if (group.size() == 1) tell_cable_from_adapter(culprit);
      speeds_.culprits.push_back(std::move(culprit));
    }
  }

  void tell_cable_from_adapter(Culprit& culprit) const {
    culprit.kind = Culprit::Kind::link;
    const PortId port = culprit.ports.front();
    const auto adapter = adapter_on(record_.outlets, port);
    if (!adapter) return;
    if (speeds_.loopbacks.contains(*adapter)) culprit.loopback = speeds_.loopbacks.at(*adapter);
    const double carried = speeds_.ports[port].carried;
    if (culprit.loopback.value_or(0) <=
        std::min(kClearlyMore * carried, (carried + rate(port)) / 2)) {
      culprit.kind = Culprit::Kind::adapter_or_cable;
    }
  }

  const Record& record_;
  Speeds speeds_;
  std::vector<Moved> moved_;
  std::vector<Sighting> sightings_;  // those that fell short
  std::vector<Symptom> symptoms_;
};

}  // namespace

Speeds speeds_in(const Record& record) { return Diagnosis(record).result(); }

std::optional<PortId> adapter_on(const rounds::Outlets& outlets, PortId port) {
  if (rounds::joins_switches(outlets, port)) return std::nullopt;
  return outlets[port].on_switch ? rounds::peer_of(port) : port;
}

}  // namespace ibwarden::fleet
