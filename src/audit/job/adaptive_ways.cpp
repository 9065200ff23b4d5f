#include <algorithm>
#include <limits>
#include <ranges>

#include "job/ways.hpp"

namespace ibwarden::audit::job {
namespace {

// What each channel can bring to the destination: its rate, or what the switch beyond passes on.
class Capacities {
 public:
  explicit Capacities(const routes::Network& network)
      : network_(network), rates_(network.channels.size()), onward_(network.switches.size()) {
    for (std::size_t channel = 0; channel < rates_.size(); ++channel) {
      if (network.channels[channel].to == routes::kNowhere) continue;
      const LinkRate rate = network.fabric.link_at(network.channels[channel].port).rate;
      rates_[channel] = std::max(rate.bits_per_second(), 1.0);
    }
  }

  // Models the best case: an adaptive switch divides its traffic in proportion to capacity. It
  // sends nothing along a detour in its table, or to a switch that would drop the packets.
  std::vector<Way::Hop> share_out(const routes::Spread& spread) {
    std::ranges::fill(onward_, std::numeric_limits<double>::infinity());
    for (const routes::Spread::Stop& stop : spread.stops()) {
      if (!is_unknown(stop.fate)) onward_[stop.at] = 0;
    }
    std::vector<Way::Hop> hops;
    for (const routes::SwitchIndex at : std::views::reverse(spread.order())) {
      const auto& exits = spread.exits(at);
      if (exits.empty()) continue;
      const auto capacity = [&](routes::ChannelIndex exit) {
        if (exits.size() > 1 && !spread.is_shortest(exit)) return 0.0;
        return std::min(rates_[exit], onward_[network_.channels[exit].to]);
      };
      double sum = 0;
      for (const routes::ChannelIndex exit : exits) sum += capacity(exit);
      const double even = 1 / static_cast<double>(exits.size());
      for (const routes::ChannelIndex exit : exits) {
        hops.push_back({exit, sum == 0 ? even : capacity(exit) / sum});
      }
      onward_[at] = sum;
    }
    std::ranges::reverse(hops);
    return hops;
  }

 private:
  const routes::Network& network_;
  std::vector<double> rates_;   // by channel
  std::vector<double> onward_;  // by switch
};

std::vector<Way::Hop> idle_hops(const routes::Spread& spread) {
  std::vector<Way::Hop> hops;
  for (const routes::SwitchIndex at : spread.order()) {
    for (const routes::ChannelIndex exit : spread.exits(at)) hops.push_back({exit, 0});
  }
  return hops;
}

// Shortest paths never return to a switch, so every loop uses a table entry that is not on a
// shortest path.
void add_possible_loops(const routes::Network& network, const routes::Spread& spread, Way& way) {
  for (const routes::SwitchIndex at : spread.order()) {
    for (const routes::ChannelIndex exit : spread.exits(at)) {
      if (spread.is_shortest(exit)) continue;
      std::vector<bool> itself(network.switches.size());
      itself[at] = true;
      if (!spread.leading_to(std::move(itself))[network.channels[exit].to]) continue;
      way.stops.push_back({at, Fate::loop, {network.switches[at].node, kManagementPort}});
    }
  }
}

Way assumed_way(const Placement& placement, const routes::Spread& spread,
                routes::Spread::Destinations group) {
  Way way{.part = 0, .stops = spread.stops(), .is_assumed = true, .has_cycle = spread.has_cycle()};
  for (const routes::Destination* destination : group) {
    way.receivers.push_back(placement.port_at(destination->port) - placement.ports.data());
  }
  return way;
}

}  // namespace

std::set<Lid> visit_adaptive_ways(const routes::Network& network, const Placement& placement,
                                  const std::vector<const routes::Destination*>& destinations,
                                  const std::function<void(const Way&)>& visit) {
  const std::vector<bool> may_adapt = routes::switches_that_may_adapt(network);
  const std::vector<bool> always_adapt = routes::switches_adapting_every_level(network);
  std::set<Lid> loaded;
  if (!always_adapt.empty()) {
    Capacities capacities(network);
    routes::Spread spread(network, always_adapt);
    spread.for_each(destinations, [&](routes::Spread::Destinations group) {
      if (spread.has_cycle()) return;
      Way way = assumed_way(placement, spread, group);
      way.part = 1.0 / (1U << group.front()->lmc);
      way.hops = capacities.share_out(spread);
      visit(way);
      for (const routes::Destination* destination : group) loaded.insert(destination->lid);
    });
  }
  const bool saw_every_way = may_adapt == always_adapt && loaded.size() == destinations.size();
  if (may_adapt.empty() || saw_every_way) return loaded;
  routes::Spread spread(network, may_adapt);
  spread.for_each(destinations, [&](routes::Spread::Destinations group) {
    Way way = assumed_way(placement, spread, group);
    way.hops = idle_hops(spread);
    if (way.has_cycle) add_possible_loops(network, spread, way);
    visit(way);
  });
  return loaded;
}

}  // namespace ibwarden::audit::job
