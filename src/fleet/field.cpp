#include "field.hpp"

#include "ibwarden/verify/conductor.hpp"

namespace ibwarden::fleet {

Field::Field(Site its_site, Order its_order)
    : site(std::move(its_site)),
      order(std::move(its_order)),
      map(site.snapshot != nullptr ? rounds::Map(*site.snapshot, site.adapters)
                                   : rounds::Map(site.lone_adapters)),
      reach(map) {
  order.experiment.snapshot = site.snapshot;
  if (order.purpose == Purpose::proof) promises = verify::promises_of(order.experiment);
}

Rounds Field::plan(Run::Kind kind, std::vector<rounds::Request> requests,
                   rounds::Terms terms) const {
  const auto pack =
      kind == Run::Kind::contention ? rounds::plan_contention : rounds::plan_transfers;
  terms.most_at_once = order.most_at_once;
  if (can_steer()) return pack(map, reach, requests, terms);
  std::erase_if(requests, [&](const rounds::Request& request) {
    return rounds::joins_switches(map.outlets(), request.target);
  });
  terms.may_cross_switches = false;
  Rounds planned = pack(map, reach, requests, terms);
  std::vector<bool> is_placed(map.outlets().size());
  for (const rounds::Round& round : planned) {
    for (const rounds::Trial& trial : round) {
      is_placed[trial.target] = true;
      if (kind == Run::Kind::contention || !terms.uses.empty()) continue;
      for (const PortId port : trial.flows.front().there) is_placed[port] = true;
    }
  }
  std::erase_if(requests,
                [&](const rounds::Request& request) { return is_placed[request.target]; });
  terms.may_cross_switches = true;
  for (rounds::Round& round : pack(map, reach, requests, terms))
    planned.push_back(std::move(round));
  return planned;
}

std::uint32_t Field::mtu_at(PortId port) const {
  if (site.snapshot == nullptr) return 0;
  const auto& settings = site.snapshot->fabric.port(map.ref(port)).settings;
  return settings ? settings->mtu : 0;
}

std::uint32_t Field::mtu_of(const rounds::Trial& trial) const {
  std::uint32_t least = UINT32_MAX;
  for (const rounds::Flow& flow : trial.flows) {
    for (const Ports* ports : {&flow.there, &flow.back}) {
      for (const PortId port : *ports) least = std::min(least, mtu_at(port));
    }
  }
  return least;
}

}  // namespace ibwarden::fleet
