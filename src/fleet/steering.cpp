#include "steering.hpp"

#include <algorithm>
#include <map>

namespace ibwarden::fleet {
namespace {

// The bytes expected at each port between switches on the trial's routes.
std::map<PortId, double> bytes_through_trunks(const Field& field, const rounds::Trial& trial,
                                              const std::vector<double>& bytes_of_flows) {
  std::map<PortId, double> bytes;
  for (std::size_t i = 0; i < trial.flows.size(); ++i) {
    for (const PortId port : trial.flows[i].there) {
      if (!rounds::joins_switches(field.map.outlets(), port)) continue;
      bytes[port] += i < bytes_of_flows.size() ? bytes_of_flows[i] : 0;
    }
  }
  return bytes;
}

}  // namespace

Steering::Steering(const Field& field, const ReadSent& read_sent, const rounds::Round& round)
    : field_(field), read_sent_(read_sent), round_(round) {
  if (field.order.routing != Routing::to_be_confirmed) return;
  for (const rounds::Trial& trial : round) {
    for (const auto& [port, bytes] : bytes_through_trunks(field, trial, {}))
      trunks_.push_back(port);
  }
  std::ranges::sort(trunks_);
  for (const PortId port : trunks_) watched_.push_back(field.map.ref(port));
  if (!watched_.empty()) before_ = read_sent(watched_);
}

Steering::Finding Steering::confirm(std::vector<Attempt>& attempts) const {
  constexpr double kLeastSeen = 0.9;
  if (field_.order.routing == Routing::fixed) return Finding::nothing;
  const auto after = watched_.empty() ? before_ : read_sent_(watched_);
  Finding finding = Finding::nothing;
  for (std::size_t i = 0; i < round_.size(); ++i) {
    Run& run = attempts[i].run;
    for (const auto& [port, bytes] : bytes_through_trunks(field_, round_[i], attempts[i].bytes)) {
      const auto at =
          static_cast<std::size_t>(std::ranges::lower_bound(trunks_, port) - trunks_.begin());
      if (at == trunks_.size() || !before_[at] || after[at] < before_[at]) {
        run.is_steered = false;
      } else if (static_cast<double>(after[at].value() - before_[at].value()) <
                 kLeastSeen * bytes) {
        run.is_steered = false;
        finding = Finding::strayed;
      }
    }
  }
  return finding;
}

}  // namespace ibwarden::fleet
