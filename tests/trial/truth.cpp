#include "truth.hpp"

#include <cmath>
#include <numeric>

#include "ibwarden/verify/contention.hpp"
#include "support/model_traffic.hpp"

namespace ibwarden::trial {
namespace {

using packets::Time;
using testing::ModelTraffic;
using Ports = std::vector<PortRef>;

class Observer {
 public:
  explicit Observer(const Case& drawn)
      : drawn_(drawn), senders_(drawn.simulation.senders), receiver_(drawn.simulation.receiver) {
    for (const qos::TrafficClass& one : drawn.experiment.policy.classes) {
      (one.high_priority ? high_ : bulk_).push_back(&one);
    }
    for (const PortRef sender : senders_) {
      const Snapshot& snapshot = drawn.world.snapshot;
      double narrowest = HUGE_VAL;
      for (const PortRef port : verify::route_between(snapshot, sender, receiver_).value_or(Ports{})) {
        narrowest = std::min(narrowest, snapshot.fabric.link_at(port).rate.bits_per_second());
      }
      rates_.push_back(narrowest);
    }
  }

  Truth observe() {
    load_every_class(senders_, nullptr);
    for (const PortRef sender : senders_.size() > 1 ? senders_ : Ports{}) {
      // A host that cannot fill its own port leaves that port nothing to decide.
      if (drawn_.world.faults.slow.empty()) load_every_class({sender}, nullptr);
    }
    for (const qos::TrafficClass* high : high_) {
      if (!high->rate) load_every_class(senders_, high);
    }
    for (const qos::TrafficClass* loaded : bulk_) compare_quiet_classes(*loaded);
    return truth_;
  }

 private:
  // A figure up to `kept` keeps the promise, and one from `broken` breaks it.
  void weigh(double figure, double kept, double broken, const std::string& what) {
    const Delivery delivery = figure <= kept ? Delivery::kept
                              : figure < broken ? Delivery::borderline : Delivery::broken;
    if (delivery > truth_.delivery) truth_ = {delivery, fmt::format("{}: {:.3g}", what, figure)};
  }

  Time time_for(double bytes) const { return Time(std::llround(bytes * 8e12 / std::ranges::max(rates_))); }

  ModelTraffic traffic_in(const World& world) const {
    return {world.snapshot, drawn_.simulation.hardware, world.faults};
  }

  void weigh_shares(const std::vector<double>& rates, const std::string& whose) {
    const double sum = std::accumulate(rates.begin(), rates.end(), 0.0);
    const double tolerance = drawn_.experiment.tolerance;
    for (std::size_t i = 0; i < bulk_.size(); ++i) {
      weigh(sum == 0 ? 1 : std::abs(rates[i] / sum - bulk_[i]->share.value()), tolerance - 0.01,
            tolerance + 0.01, fmt::format("{}'s share, {}", bulk_[i]->name, whose));
    }
  }

  // Each sender sends every class, and perhaps a high class asks for two fifths of its path.
  void load_every_class(const Ports& senders, const qos::TrafficClass* pushing) {
    ModelTraffic traffic = traffic_in(drawn_.world);
    std::vector<ModelTraffic::Flow> bulk;
    std::vector<ModelTraffic::Flow> high;
    std::vector<double> asked;
    for (std::size_t i = 0; i < senders.size(); ++i) {
      for (const auto* one : bulk_) bulk.push_back(traffic.add(senders[i], receiver_, {number(one->sl)}));
      for (const auto* one : high_) {
        if (pushing == nullptr) high.push_back(traffic.add_probe(senders[i], receiver_, number(one->sl), time_for(333e3)));
      }
      if (pushing == nullptr) continue;
      double part = 1;
      for (const auto& [port, slow] : drawn_.world.faults.slow) part = slow;
      asked.push_back(0.4 * part * rates_[i] / static_cast<double>(senders.size()));
      high.push_back(traffic.add(senders[i], receiver_,
                                 {.sl = number(pushing->sl), .bytes = 16384, .period = Time(std::llround(16384 * 8e12 / asked.back()))}));
    }
    traffic.measure(time_for(25e6), time_for(50e6));
    std::vector<double> totals(bulk_.size());
    for (std::size_t i = 0; i < senders.size(); ++i) {
      std::vector<double> own(bulk_.size());
      for (std::size_t k = 0; k < own.size(); ++k) {
        totals[k] += own[k] = traffic.bits_per_second(bulk[i * own.size() + k]);
      }
      weigh_shares(own, fmt::format("of sender {} among {}", i + 1, senders.size()));
    }
    weigh_shares(totals, "in all");
    for (std::size_t i = 0; i < high.size(); ++i) {
      if (pushing != nullptr) {
        weigh(1 - traffic.bits_per_second(high[i]) / asked[i], 0.05, 0.2, "what a high class lacks");
      } else if (const auto bound = high_[i % high_.size()]->max_latency) {
        weigh(traffic.median_round_trip(high[i]) / std::chrono::duration<double>(*bound).count(),
              0.85, 1.15, "a round trip over its bound");
      }
    }
  }

  // What each other class of each sender waits, beyond its idle round trip.
  std::vector<double> waits_beside(const qos::TrafficClass& loaded, const World& world) const {
    ModelTraffic traffic = traffic_in(world);
    std::vector<ModelTraffic::Flow> probes;
    for (const PortRef sender : senders_) {
      for (const qos::TrafficClass& one : drawn_.experiment.policy.classes) {
        if (&one != &loaded) probes.push_back(traffic.add_probe(sender, receiver_, number(one.sl), time_for(333e3)));
      }
    }
    traffic.measure({}, time_for(10e6));
    std::vector<double> waits;
    waits.reserve(probes.size());
    for (const auto probe : probes) waits.push_back(-traffic.median_round_trip(probe));
    for (const PortRef sender : senders_) traffic.add(sender, receiver_, {number(loaded.sl)});
    traffic.measure(time_for(5e6), time_for(15e6));
    for (std::size_t i = 0; i < probes.size(); ++i) waits[i] += traffic.median_round_trip(probes[i]);
    return waits;
  }

  // A wait is counted in the bytes that the sender's path moves meanwhile. The smallest buffer that
  // a lane may have is 32 KiB, and an arbiter's longest turn is 16.
  void compare_quiet_classes(const qos::TrafficClass& loaded) {
    if (drawn_.is_sound()) return;
    const std::vector<double> waits = waits_beside(loaded, drawn_.world);
    const std::vector<double> usual = waits_beside(loaded, drawn_.twin);
    for (std::size_t i = 0; i < waits.size(); ++i) {
      const double rate = rates_[i / (waits.size() / senders_.size())];
      weigh((waits[i] - usual[i]) * rate / 8 / 1024, 16, 64, "KiB more of waiting beside " + loaded.name);
    }
  }

  const Case& drawn_;
  const Ports& senders_;
  PortRef receiver_;
  std::vector<const qos::TrafficClass*> bulk_;
  std::vector<const qos::TrafficClass*> high_;
  std::vector<double> rates_;  // of each sender's narrowest link
  Truth truth_;
};

}  // namespace

Truth truth_of(const Case& drawn) {
  Truth truth = Observer(drawn).observe();
  // A class that gets nowhere has no wait to compare.
  for (const qos::TrafficClass& one : drawn.experiment.policy.classes) {
    for (const PortRef sender : drawn.simulation.senders) {
      ModelTraffic traffic(drawn.world.snapshot, drawn.simulation.hardware, drawn.world.faults);
      const std::chrono::milliseconds patience(1);
      const auto probe = traffic.add_probe(sender, drawn.simulation.receiver, number(one.sl), patience);
      traffic.measure({}, patience);
      if (traffic.median_round_trip(probe) >= 1e-3) truth = {Delivery::broken, one.name + " gets no answer"};
    }
  }
  return truth;
}

}  // namespace ibwarden::trial
