#pragma once

#include <functional>
#include <set>

#include "job/placement.hpp"
#include "routes/spread.hpp"

namespace ibwarden::audit::job {

// How every switch sends to some ports of one leaf.
struct Way {
  struct Hop {
    routes::ChannelIndex channel = 0;
    double part = 1;  // of what its switch sends on
  };
  using Stop = routes::Spread::Stop;

  std::vector<std::size_t> receivers;  // in Placement::ports
  double part = 1;  // the share of their traffic; 0 only records which hosts may use this path
  std::vector<Hop> hops;  // hops into a switch come before hops out of it
  std::vector<Stop> stops;
  bool is_assumed = false;  // a path that adaptive routing may take
  bool has_cycle = false;   // if so, `hops` is not in order and `part` is 0
};

// Every way that adaptive routing may take. A job's SL is not known, so only a switch that adapts
// on every SL shares traffic out. Returns the LIDs whose traffic these ways carry.
std::set<Lid> visit_adaptive_ways(const routes::Network& network, const Placement& placement,
                                  const std::vector<const routes::Destination*>& destinations,
                                  const std::function<void(const Way&)>& visit);

// By the tables and adaptive routing; or, if the snapshot has no tables, evenly over every shortest
// way. `leaf_of` has the switch of each port that is to be reached, and kNowhere for the others.
void for_each_way(const routes::Network& network, const Placement& placement,
                  const std::vector<routes::SwitchIndex>& leaf_of,
                  const std::function<void(const Way&)>& visit);

}  // namespace ibwarden::audit::job
