#pragma once

#include "routes/network.hpp"

// The channel dependency graph: a buffer depends on each one that its packets go on to.
namespace ibwarden::audit::routes {

// One lane of one channel.
enum class Buffer : std::uint32_t {};

inline constexpr unsigned kLanesPerChannel = 16;

inline Buffer buffer_of(ChannelIndex channel, VirtualLane lane = {}) {
  return Buffer{channel * kLanesPerChannel + number(lane)};
}
inline ChannelIndex channel_of(Buffer buffer) { return number(buffer) / kLanesPerChannel; }
inline VirtualLane lane_of(Buffer buffer) {
  return static_cast<VirtualLane>(number(buffer) % kLanesPerChannel);
}

// One of the routes that make a dependency. Both numbers fit, as LIDs and nodes are 16-bit.
struct Witness {
  std::uint16_t destination = 0;  // in Network::destinations
  std::uint16_t origin = 0;       // the sender's switch
};

struct Dependency {
  Buffer from{};
  Buffer to{};
  Witness witness;
};

// A strongly connected set of dependencies: each of them lies on a cycle.
using Knot = std::vector<Dependency>;

// Each knot is in order of `from`.
std::vector<Knot> knots_of(std::vector<Dependency> dependencies);

// The shortest cycle of the knot that starts with `first`.
std::vector<Dependency> cycle_through(const Knot& knot, const Dependency& first);

// Which channel follows which on the routes between hosts, whatever their lanes.
class Turns {
 public:
  explicit Turns(const Network& network) : network_(network), uses_(network.channels.size()) {}

  void add(const Destination& destination, const RouteTree& tree);

  // All on lane 0.
  std::vector<Dependency> dependencies() const;
  std::uint32_t routes(ChannelIndex from, ChannelIndex to) const;

 private:
  struct Use {
    std::uint32_t routes = 0;  // 32 bits hold all the routes of one subnet
    Witness witness;
  };

  const Network& network_;
  std::vector<std::vector<Use>> uses_;  // by channel, then by the next switch's output port
};

inline Witness witness_of(const Network& network, const Destination& to, SwitchIndex origin) {
  return {static_cast<std::uint16_t>(&to - network.destinations.data()),
          static_cast<std::uint16_t>(origin)};
}

}  // namespace ibwarden::audit::routes
