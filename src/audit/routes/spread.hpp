#pragma once

#include <functional>
#include <span>

#include "routes/network.hpp"

namespace ibwarden::audit::routes {

// The switches that have a way to `home`, the nearest first. The others' distance is kNowhere.
std::vector<SwitchIndex> measure_from(const Network& network, SwitchIndex home,
                                      std::vector<unsigned>& distances);

// Both results are indexed by switch, and are empty if no switch qualifies.
std::vector<bool> switches_that_may_adapt(const Network& network);
std::vector<bool> switches_adapting_every_level(const Network& network);

std::vector<const Destination*> host_destinations(const Network& network);

// Lists what a report that uses a Spread has assumed, and what it has not checked.
void add_adaptive_limits(Report& report);

// Every path that packets for a LID may take. Each switch may use the port in its table, and an
// adaptive switch may also use any port that starts a shortest path. The LIDs of one leaf mostly
// have the same paths, which are then followed only once.
class Spread {
 public:
  using Destinations = std::span<const Destination* const>;
  // A switch whose table does not send the LID on, or sends it round a loop.
  struct Stop {
    SwitchIndex at = 0;
    Fate fate{};
    PortRef port;  // port 0 if it chose none; of a loop, one port of it
  };

  Spread(const Network& network, std::vector<bool> chooses);

  // Calls `visit` with each set of destinations that have the same ways and the same LMC. During
  // the call, the other member functions describe that set.
  void for_each(Destinations destinations, const std::function<void(Destinations)>& visit);

  // To other switches.
  const std::vector<ChannelIndex>& exits(SwitchIndex at) const { return exits_[at]; }
  bool is_shortest(ChannelIndex channel) const;
  const std::vector<Stop>& stops() const { return stops_; }
  // The switch of a host whose packets may come here, or kNowhere.
  SwitchIndex origin(SwitchIndex at) const { return origins_[at]; }
  // A table's detour may come to a switch whose shortest way leads back.
  bool has_cycle() const { return has_cycle_; }
  // Every switch; without a cycle, each before those that it sends to.
  const std::vector<SwitchIndex>& order() const { return order_; }
  // By switch: whether one of its ways comes to a switch that is marked.
  std::vector<bool> leading_to(std::vector<bool> marked) const;

 private:
  // The part of a switch's table entry that affects the paths.
  struct Choice {
    Fate fate = Fate::onward;
    PortNumber port{};  // 0 also if it makes no difference

    auto operator<=>(const Choice&) const = default;
  };

  std::vector<Choice> choices_for(const Destination& destination);
  void lay_out(const std::vector<Choice>& choices, const Destination& destination);
  void add_exits(SwitchIndex at, PortNumber by_table);
  void find_origins(const Destination& destination);
  void sort_switches();

  const Network& network_;
  RouteTree tree_;
  std::vector<bool> chooses_;  // by switch, as are the next three
  std::vector<unsigned> distances_;
  std::vector<std::vector<ChannelIndex>> exits_;
  std::vector<SwitchIndex> origins_;
  std::vector<Stop> stops_;
  std::vector<SwitchIndex> order_;
  bool has_cycle_ = false;
};

}  // namespace ibwarden::audit::routes
