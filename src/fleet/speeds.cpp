#include "speeds.hpp"

#include <algorithm>

#include "ibwarden/rounds/fewest.hpp"

namespace ibwarden::fleet {
namespace {

// A port that has carried this much more was not what held a flow back.
constexpr double kClearlyMore = 1.15;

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

// Too little moved, and one or more of these ports are why.
struct Symptom {
  Ports ports;
  double carried = 0;
};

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
      for (const Ports* ports : {&way->there, &way->back}) {
        for (const PortId port : *ports) moved_[port] = true;
      }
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

  void examine(const Sighting& sighting) {
    if (sighting.is_overloaded && sighting.loads.at(sighting.run->target).carried > 0) {
      Ports all;
      for (const auto& [port, load] : sighting.loads) all.push_back(port);
      return suspect(sighting, all, sighting.loads.at(sighting.run->target).carried);
    }
    for (const auto& [way, carried] : sighting.flows) {
      if (carried == 0) {
        suspect_of_dropping(*sighting.run, *way);
      } else if (carried < kEnough * narrowest(*way)) {
        suspect(sighting, way->there, carried);
      }
    }
  }

  void suspect(const Sighting& sighting, Ports ports, double carried) {
    for (const PortId port : ports) speeds_.ports[port].was_on_a_slow_way = true;
    std::erase_if(ports, [&](PortId port) {
      return speeds_.ports[port].carried >= kEnough * sighting.loads.at(port).offered;
    });
    if (ports.size() == 1) speeds_.ports[ports.front()].was_isolated = true;
    Ports likelier = ports;
    std::erase_if(likelier, [&](PortId port) {
      return speeds_.ports[port].carried > kClearlyMore * sighting.loads.at(port).carried;
    });
    add_symptom(*sighting.run, likelier.empty() ? ports : likelier, carried);
  }

  void suspect_of_dropping(const Run& run, const Way& way) {
    if (record_.setting.purpose == Purpose::proof) return;  // a table may drop the class
    Ports ports = way.there;
    ports.insert(ports.end(), way.back.begin(), way.back.end());
    std::erase_if(ports, [&](PortId port) { return moved_[port]; });
    for (const PortId port : ports) {
      speeds_.ports[port].was_on_a_slow_way = speeds_.ports[port].may_drop = true;
      speeds_.ports[port].was_isolated |=
          rounds::cable_of(ports.front()) == rounds::cable_of(ports.back()) && ports.size() <= 2;
    }
    add_symptom(run, ports, 0);
  }

  // Flows that cannot be steered get in each other's way, so they accuse only a host's own cable.
  void add_symptom(const Run& run, const Ports& ports, double carried) {
    const auto is_trunk = [&](PortId port) {
      return rounds::joins_switches(record_.outlets, port);
    };
    if (!run.is_steered && std::ranges::all_of(ports, is_trunk)) return;
    if (!ports.empty()) return symptoms_.push_back({ports, carried});
    if (speeds_.unsteady.empty() || speeds_.unsteady.back() != &run)
      speeds_.unsteady.push_back(&run);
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
      for (const PortId port : symptom.ports) {
        const auto adapter = adapter_on(record_.outlets, port);
        const auto loopback = adapter ? speeds_.loopbacks.find(*adapter) : speeds_.loopbacks.end();
        if (loopback == speeds_.loopbacks.end()) continue;
        if (!usual.contains(rate(port))) usual[rate(port)] = usual_loopback(rate(port));
        if (loopback->second >= kEnough * usual[rate(port)] ||
            loopback->second > kClearlyMore * symptom.carried)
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
      for (const PortId port : symptom.ports) {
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
  std::vector<bool> moved_;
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
