#pragma once

#include <limits>
#include <vector>

#include "routes/fate.hpp"

// A fabric laid out in flat arrays, for following every switch's entry for every LID.
namespace ibwarden::audit::routes {

using SwitchIndex = std::uint32_t;
// A switch's output port, and so one direction of a cable. Port 0 has one too.
using ChannelIndex = std::uint32_t;
inline constexpr std::uint32_t kNowhere = std::numeric_limits<std::uint32_t>::max();

struct Channel {
  PortRef port;
  Fate fate = Fate::onward;  // of a packet that is not for the port at the far end
  SwitchIndex from = kNowhere;
  SwitchIndex to = kNowhere;  // if the fate is onward
  PortNumber arrival{};
};

struct Switch {
  NodeId node{};
  KnownTable table;
  ChannelIndex first_channel = 0;
  unsigned channel_count = 0;
  std::vector<PortRef> hosts;  // the ports of adapters and routers that send through it
};

struct Destination {
  Lid lid{};
  PortRef port;
  ChannelIndex last = kNowhere;  // the channel that delivers it
  std::uint8_t lmc = 0;
  bool is_host = false;  // or else a switch or its aggregation node, which run no jobs
};

struct Network {
  explicit Network(const Snapshot& source);

  SwitchIndex home_of(const Destination& destination) const {
    return channels[destination.last].from;
  }
  // Of the switch's hosts, one that is not the destination.
  PortRef sender_at(SwitchIndex at, const Destination& destination) const;

  const Snapshot& snapshot;
  const Fabric& fabric;
  bool every_cable_known = true;
  std::vector<Switch> switches;
  std::vector<Channel> channels;
  std::vector<Destination> destinations;  // in order of LID
  std::size_t host_count = 0;

  // Cabled ports whose routes cannot be judged.
  std::vector<PortRef> without_lid;
  std::vector<PortRef> inactive;
  std::vector<PortRef> sharing_a_lid;
};

// The routes of all switches to one LID: a tree, unless they are faulty.
class RouteTree {
 public:
  struct Step {
    Fate fate = Fate::onward;
    PortNumber port{};
    ChannelIndex channel = kNowhere;
    SwitchIndex next = kNowhere;
    SwitchIndex end = kNowhere;     // where the route stops; for a loop, one switch of it
    std::uint32_t senders = 0;      // hosts whose routes come here; for a loop, all at its end
    SwitchIndex origin = kNowhere;  // the switch of one of them
  };

  explicit RouteTree(const Network& network);

  // In time linear in the number of switches.
  void grow(const Destination& destination);

  const Step& at(SwitchIndex index) const { return steps_[index]; }
  // Each switch before the one that it forwards to. Those on a loop are left out.
  const std::vector<SwitchIndex>& order() const { return order_; }
  // The end of each loop.
  const std::vector<SwitchIndex>& loops() const { return loops_; }
  // Hosts' packets leave this switch for another, and not into a loop, which is a fault of its own.
  bool carries(SwitchIndex index) const {
    const Step& step = steps_[index];
    return step.senders != 0 && step.next != kNowhere && steps_[step.end].fate != Fate::loop;
  }

 private:
  Step first_step(SwitchIndex index, const Destination& destination) const;
  void add_up_senders();
  void close_loops();

  const Network& network_;
  std::vector<Step> steps_;
  std::vector<std::uint32_t> waiting_;  // how many switches forward here and are not in order_ yet
  std::vector<SwitchIndex> order_;
  std::vector<SwitchIndex> loops_;
};

}  // namespace ibwarden::audit::routes
