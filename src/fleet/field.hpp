#pragma once

#include <vector>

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
  // The least on its ways, as a path record would give it. 0 if that is not known.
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
};

}  // namespace ibwarden::fleet
