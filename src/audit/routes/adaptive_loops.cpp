#include "routes/adaptive_loops.hpp"

#include <algorithm>

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "routes/lanes.hpp"

namespace ibwarden::audit::routes {
namespace {

// The lanes that each SL may have on the channels of the knots. It does not ask whether one packet
// can take two turns in a row, so it may report a cycle that cannot occur, but it never misses a
// real cycle.
class PossibleLanes {
 public:
  PossibleLanes(const Network& network, const ChannelKnots& knots,
                const std::vector<Dependency>& dependencies)
      : network_(network) {
    for (const Turn turn : turns_into(network, dependencies, knots)) {
      const SlToVl* lanes = lanes_at(network.snapshot, turn).lanes;
      if (lanes == nullptr) {
        unread_.insert(turn.output);
        continue;
      }
      for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
        held_by_port_[turn.output][sl].set(number((*lanes)[sl]));
      }
    }
  }

  bool knows(const Knot& knot) const {
    return std::ranges::none_of(
        knot, [&](const Dependency& each) { return unread_.contains(channel(each.from).port); });
  }

  // The turn must be in a knot for which knows() is true.
  void add_dependencies(const Dependency& turn, LevelSet levels,
                        std::vector<Dependency>& all) const {
    const Channel& from = channel(turn.from);
    const SlToVl& next = *lanes_at(network_.snapshot, {channel(turn.to).port, from.arrival}).lanes;
    const LanesByLevel& held = held_by_port_.at(from.port);
    LanesByLevel by_next_lane;
    for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
      if ((levels >> sl & 1U) != 0) by_next_lane.at(number(next[sl])) |= held[sl];
    }
    for (unsigned to = 0; to < number(kManagementLane); ++to) {
      for (unsigned lane = 0; lane < number(kManagementLane); ++lane) {
        if (!by_next_lane[to][lane]) continue;
        all.push_back({buffer_of(channel_of(turn.from), static_cast<VirtualLane>(lane)),
                       buffer_of(channel_of(turn.to), static_cast<VirtualLane>(to)), turn.witness});
      }
    }
  }

 private:
  using LanesByLevel = std::array<std::bitset<kLanesPerChannel>, kServiceLevels>;

  const Channel& channel(Buffer buffer) const { return network_.channels[channel_of(buffer)]; }

  const Network& network_;
  std::map<PortRef, LanesByLevel> held_by_port_;
  std::set<PortRef> unread_;
};

class PossibleLoopReporter {
 public:
  PossibleLoopReporter(const Network& network, const PossibleTurns& possible,
                       const Turns& by_tables)
      : network_(network), by_tables_(by_tables), adaptive_(adaptive_levels(network.snapshot)) {
    const ChannelKnots knots(network, possible.dependencies());
    if (knots.all.empty()) return;
    const PossibleLanes lanes(network, knots, possible.dependencies());
    for (const Knot& knot : knots.all) {
      if (!needs_adapting(knot)) continue;
      if (lanes.knows(knot)) {
        keep_on_lanes(knot, lanes);
      } else {
        loops_.push_back(knot);
        lanes_unread_ = true;
      }
    }
  }

  void report_to(Report& report) const {
    if (loops_.empty()) return;
    const Fabric& fabric = network_.fabric;
    const Knot& shown = loops_.front();
    const auto first =
        std::ranges::find_if(shown, [&](const Dependency& each) { return is_adaptive(each); });
    Places places;
    std::vector<PortRef> outputs;
    for (const Dependency& step : cycle_through(shown, *first)) {
      outputs.push_back(channel(step.from).port);
      const Destination& to = network_.destinations[step.witness.destination];
      add_cable(places, fabric, outputs.back(),
                fmt::format("packets from {} to {} may go on by port {}",
                            endpoint_name(fabric, network_.sender_at(step.witness.origin, to)),
                            endpoint_name(fabric, to.port), channel(step.to).port.port));
    }
    report.add(rules::route_possible_credit_loop, std::move(places),
               fmt::format("a credit loop is possible on {}, but not proved: if the switches may "
                           "choose any shortest path, there is a cycle such as {}",
                           levels_text(adaptive_), cycle_text(fabric, outputs)));
    if (lanes_unread_) {
      report.not_checked.push_back({"the lanes of the possible credit loop",
                                    "its SL-to-VL tables are not known; a live audit reads them"});
    }
  }

 private:
  const Channel& channel(Buffer buffer) const { return network_.channels[channel_of(buffer)]; }

  bool is_adaptive(const Dependency& turn) const {
    return by_tables_.routes(channel_of(turn.from), channel_of(turn.to)) == 0;
  }
  bool needs_adapting(const Knot& knot) const {
    return std::ranges::any_of(knot, [&](const Dependency& each) { return is_adaptive(each); });
  }

  void keep_on_lanes(const Knot& of_channels, const PossibleLanes& lanes) {
    std::vector<Dependency> dependencies;
    for (const Dependency& turn : of_channels) {
      lanes.add_dependencies(turn, is_adaptive(turn) ? adaptive_ : kEveryLevel, dependencies);
    }
    for (Knot& knot : knots_of(std::move(dependencies))) {
      if (needs_adapting(knot)) loops_.push_back(std::move(knot));
    }
  }

  const Network& network_;
  const Turns& by_tables_;
  LevelSet adaptive_;
  std::vector<Knot> loops_;
  bool lanes_unread_ = false;
};

}  // namespace

void PossibleTurns::add(const Destination& destination, const Spread& spread) {
  std::vector<Ports> outputs(network_.switches.size());
  for (SwitchIndex at = 0; at < outputs.size(); ++at) {
    for (const ChannelIndex exit : spread.exits(at)) {
      outputs[at].set(exit - network_.switches[at].first_channel);
    }
  }
  for (SwitchIndex at = 0; at < outputs.size(); ++at) {
    if (spread.origin(at) == kNowhere) continue;
    for (const ChannelIndex from : spread.exits(at)) {
      const SwitchIndex next = network_.channels[from].to;
      const Ports added = outputs[next] & ~known_[from];
      if (added.none()) continue;
      known_[from] |= added;
      for (const ChannelIndex to : spread.exits(next)) {
        if (!added[to - network_.switches[next].first_channel]) continue;
        dependencies_.push_back(
            {buffer_of(from), buffer_of(to), witness_of(network_, destination, spread.origin(at))});
      }
    }
  }
}

void report_possible_credit_loops(const Network& network, const PossibleTurns& possible,
                                  const Turns& by_tables, Report& report) {
  PossibleLoopReporter(network, possible, by_tables).report_to(report);
}

}  // namespace ibwarden::audit::routes
