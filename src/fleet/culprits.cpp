#include "culprits.hpp"

#include <algorithm>

#include "ibwarden/rounds/fewest.hpp"

namespace ibwarden::fleet {
namespace {

class Blamer {
 public:
  Blamer(const rounds::Outlets& outlets, Speeds& speeds) : outlets_(outlets), speeds_(speeds) {
    for (const auto& [port, figure] : speeds.loopbacks) {
      if (!is_cleared_both_ways(speeds, port)) continue;
      good_loopbacks_[rate(port)] = std::max(good_loopbacks_[rate(port)], figure);
    }
  }

  // Takes out the symptoms that a slow loopback explains.
  void blame_adapters(std::vector<Symptom>& symptoms) {
    std::erase_if(symptoms, [&](const Symptom& symptom) {
      bool is_explained = false;
      for (const auto& [port, carried] : symptom) {
        for (const PortId end : {port, rounds::peer_of(port)}) {
          if (!is_slow_in_loopback(end) || speeds_.loopbacks.at(end) > kClearlyMore * carried)
            continue;
          accuse_adapter(end, speeds_.ports[port].carried);
          is_explained = speeds_.ports[port].is_slow = true;
        }
      }
      return is_explained;
    });
  }

  void blame_cables(const std::vector<Symptom>& symptoms) {
    std::vector<rounds::Suspects> by_cable;
    for (const Symptom& symptom : symptoms) {
      rounds::Suspects& cables = by_cable.emplace_back();
      for (const auto& [port, carried] : symptom) {
        cables.push_back(rounds::cable_of(port));
        shown_[port] = std::max({shown_[port], carried, speeds_.ports[port].carried});
      }
      cables.erase(std::unique(cables.begin(), cables.end()), cables.end());
    }
    // Every suspect is named, since the cable that several symptoms share may be sound, and all
    // their other cables slow.
    for (const rounds::Suspects& group :
         fewest_that_explain(std::move(by_cable), rounds::Overlap::all)) {
      speeds_.culprits.push_back(culprit_among(group));
    }
  }

  void finish() {
    for (auto& [port, culprit] : adapters_) speeds_.culprits.push_back(std::move(culprit));
  }

 private:
  double rate(PortId port) const { return outlets_[port].bits_per_second; }

  // Healthy adapters may be slower in loopback than their links, so the good ones set the mark.
  bool is_slow_in_loopback(PortId port) const {
    if (!speeds_.loopbacks.contains(port)) return false;
    const auto good = good_loopbacks_.find(rate(port));
    const double usual =
        good != good_loopbacks_.end() ? std::min(good->second, rate(port)) : rate(port);
    return speeds_.loopbacks.at(port) < kEnough * usual;
  }

  void accuse_adapter(PortId port, double carried) {
    const Culprit first = {Culprit::Kind::adapter, {port}, carried, speeds_.loopbacks.at(port)};
    Culprit& culprit = adapters_.try_emplace(port, first).first->second;
    culprit.carried = std::min(culprit.carried, carried);
  }

  Culprit culprit_among(const rounds::Suspects& cables) {
    Culprit culprit = {Culprit::Kind::one_of_several};
    const auto figure = [&](PortId port) { return shown_.at(port); };
    for (const PortId cable : cables) {
      Ports ends = {2 * cable, 2 * cable + 1};
      std::erase_if(ends, [&](PortId port) { return !shown_.contains(port); });
      for (const PortId port : ends) {
        speeds_.ports[port].is_slow = true;
        speeds_.ports[port].is_unexplained = cables.size() > 1;
      }
      culprit.ports.push_back(std::ranges::min(ends, {}, figure));
    }
    std::ranges::stable_sort(culprit.ports, {}, figure);
    culprit.carried = figure(culprit.ports.front());
    if (cables.size() == 1) tell_cable_from_adapter(culprit);
    return culprit;
  }

  void tell_cable_from_adapter(Culprit& culprit) {
    culprit.kind = Culprit::Kind::link;
    PortId& port = culprit.ports.front();
    for (const PortId end : {port, rounds::peer_of(port)}) {
      if (outlets_[end].on_switch) continue;
      const auto loopback = speeds_.loopbacks.find(end);
      culprit.loopback =
          loopback != speeds_.loopbacks.end() ? std::optional(loopback->second) : std::nullopt;
      if (culprit.loopback.value_or(0) <=
          std::min(kClearlyMore * culprit.carried, (culprit.carried + rate(end)) / 2)) {
        culprit.kind = Culprit::Kind::adapter_or_cable;
        port = end;
        return;
      }
      // The adapter may be slow as well, though less so than its cable.
      if (is_slow_in_loopback(end) && good_loopbacks_.contains(rate(end)))
        accuse_adapter(end, loopback->second);
    }
  }

  const rounds::Outlets& outlets_;
  Speeds& speeds_;
  std::map<double, double> good_loopbacks_;  // the best, by line rate
  std::map<PortId, Culprit> adapters_;
  std::map<PortId, double> shown_;  // the most that each suspect carried, steered or not
};

}  // namespace

void blame_for(std::vector<Symptom> symptoms, const rounds::Outlets& outlets, Speeds& speeds) {
  Blamer blamer(outlets, speeds);
  blamer.blame_adapters(symptoms);
  blamer.blame_cables(symptoms);
  blamer.finish();
}

}  // namespace ibwarden::fleet
