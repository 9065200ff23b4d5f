#pragma once

#include <map>
#include <set>

#include "ibwarden/audit/routes.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "routes/dependencies.hpp"

// A cycle of channels is a credit loop only if it is also a cycle of their lanes.
namespace ibwarden::audit::routes {

// The knots of channels, and which of them each channel is in.
struct ChannelKnots {
  ChannelKnots(const Network& network, std::vector<Dependency> dependencies);

  bool joins(ChannelIndex from, ChannelIndex to) const {
    return of_channel[from] != kNowhere && of_channel[from] == of_channel[to];
  }

  std::vector<Knot> all;
  std::vector<std::uint32_t> of_channel;
};

struct TurnLanes {
  const SlToVl* lanes = nullptr;  // null if they are not known
  bool assumed = false;           // from the port's tables for other inputs, which are all alike
};

TurnLanes lanes_at(const Snapshot& snapshot, Turn turn);

// The SLs that the subnet administrator gave out, by the sender's switch and the destination.
class GivenLevels {
 public:
  GivenLevels() = default;
  explicit GivenLevels(const Network& network);

  // Every SL if it was not asked.
  LevelSet of(SwitchIndex origin, const Destination& destination) const;
  LevelSet all() const { return all_; }

 private:
  std::map<std::pair<SwitchIndex, Lid>, LevelSet> levels_;
  LevelSet all_ = 0;
};

struct LaneKnots {
  std::map<std::uint32_t, std::vector<Knot>> within;  // by the knot of channels that holds them
  std::set<std::uint32_t> unread;                     // knots of channels with a table missing
  bool assumed = false;           // one input port's table was used for the others
  bool every_level_given = true;  // the SA gave an SL to each route through a knot
};

LaneKnots lane_knots(const Network& network, const ChannelKnots& knots, const GivenLevels& levels);

// The turns whose SL-to-VL tables decide the lanes on the knots' channels, sorted.
std::vector<Turn> turns_into(const Network& network, const std::vector<Dependency>& dependencies,
                             const ChannelKnots& knots);

LaneQuestions questions_about(const Network& network, const Turns& turns,
                              const ChannelKnots& knots);

}  // namespace ibwarden::audit::routes
