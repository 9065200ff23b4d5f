#pragma once

#include <functional>

#include "job/placement.hpp"
#include "routes/network.hpp"

namespace ibwarden::audit::job {

// How every switch sends to some ports of one leaf.
struct Way {
  struct Hop {
    routes::ChannelIndex channel = 0;
    double part = 1;  // of what its switch sends on
  };
  // A switch that does not send it on.
  struct Stop {
    routes::SwitchIndex at = 0;
    Fate fate{};
    PortRef port;  // port 0 if it chose none
  };

  std::vector<std::size_t> receivers;  // in Placement::ports
  double part = 1;                     // of their traffic: a port may have several LIDs
  std::vector<Hop> hops;               // those into a switch come before those out of it
  std::vector<Stop> stops;
};

// By the tables; or, if the snapshot has none, evenly over every shortest way. `leaf_of` has the
// switch of each port that is to be reached, and kNowhere for the others.
void for_each_way(const routes::Network& network, const Placement& placement,
                  const std::vector<routes::SwitchIndex>& leaf_of,
                  const std::function<void(const Way&)>& visit);

}  // namespace ibwarden::audit::job
