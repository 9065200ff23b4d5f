#pragma once

#include <vector>

#include "detours.hpp"
#include "ibwarden/fleet/campaign.hpp"
#include "ibwarden/rounds/planner.hpp"

namespace ibwarden::fleet {

using Rounds = std::vector<rounds::Round>;

// What every step of a campaign works on.
struct Field {
  Field(Site its_site, Order its_order);

  // Where flows cannot be steered, they stay on one switch if they can, and no port between
  // switches is tested.
  Rounds plan(Run::Kind kind, std::vector<rounds::Request> requests, rounds::Terms terms) const;
  // With every port that the flow's packets may take.
  Way way_of(const rounds::Flow& flow) const;
  // The smallest MTU on the trial's routes, as a path record would give it. 0 if that is not known.
  std::uint32_t mtu_of(const rounds::Trial& trial) const;
  std::uint32_t mtu_at(PortId port) const;
  bool can_steer() const {
    return order.routing == Routing::fixed || order.routing == Routing::to_be_confirmed;
  }

  Site site;
  Order order;
  rounds::Map map;
  rounds::Reach reach;
  std::vector<verify::Promise> promises;
  bool is_told_to_adapt = false;
  LevelSet adaptive_levels = 0;      // as in the record's setting
  std::unique_ptr<Detours> detours;  // only where the user or the switches say that routes adapt

 private:
  void settle_routing(const Snapshot& snapshot);
};

}  // namespace ibwarden::fleet
