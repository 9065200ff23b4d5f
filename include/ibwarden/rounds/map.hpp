#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/rounds/outlets.hpp"

// The adapters that take part in a test, and the routes between them, laid out for many questions.
namespace ibwarden::rounds {

using MemberId = std::uint32_t;
using NodeIndex = std::uint32_t;

inline constexpr PortId kNoPort = UINT32_MAX;

// An adapter's port that can send and receive.
struct Member {
  PortId port = 0;
  Lid lid{};
  std::uint32_t tenancy = 0;  // the same for members with the same P_Key table
};

// An adapter of a network whose switches cannot be seen.
struct LoneAdapter {
  std::string device;
  Outlet outlet;
};

class Map {
 public:
  // Members are in the order of `adapters`, which must have cables.
  Map(const Snapshot& snapshot, const std::vector<PortRef>& adapters);
  // Devices of one name are taken to be on one rail, and each rail to be one switch.
  explicit Map(const std::vector<LoneAdapter>& adapters);

  const Outlets& outlets() const { return outlets_; }
  const std::vector<Member>& members() const { return members_; }
  double rate(PortId port) const { return rates_[port]; }
  // Only of a map that was made from a snapshot.
  PortRef ref(PortId port) const { return refs_.at(port); }

  std::size_t node_count() const { return nodes_.size(); }
  NodeIndex node_of(PortId port) const { return node_of_[port]; }
  NodeIndex node_beyond(PortId port) const { return node_of_[peer_of(port)]; }
  // Those that are cabled to the node.
  const std::vector<MemberId>& members_at(NodeIndex node) const { return nodes_[node].members; }
  // The ports of other switches that lead to the node.
  const Ports& trunks_into(NodeIndex node) const { return nodes_[node].trunks_in; }
  std::optional<MemberId> member_with(PortId port) const;

  // By which port a node sends a member's packets on, or kNoPort if they get no further.
  PortId next(NodeIndex node, MemberId to) const {
    const Exits exits = exits_[node];
    if (exits.count == 0) {  // a rail of lone adapters, or no switch at all
      return node_beyond(members_[to].port) == node ? peer_of(members_[to].port) : kNoPort;
    }
    const std::uint8_t port = choices_[std::size_t{to} * switch_count_ + exits.place];
    return port < exits.count ? by_number_[exits.first + port] : kNoPort;
  }
  // False unless it arrives, by ports that `admits` accepts one after another.
  template <typename Admits>
  bool route(MemberId from, MemberId to, Ports& way, const Admits& admits) const {
    constexpr std::size_t kLongest = 64;
    const PortId last = peer_of(members_[to].port);
    way.clear();
    for (PortId port = members_[from].port;
         port != kNoPort && way.size() < kLongest && admits(port);
         port = next(node_beyond(port), to)) {
      way.push_back(port);
      if (port == last) return true;
    }
    return false;
  }

  // The member's partitions, with the default one first. A member whose table is not known is taken
  // to be in the default partition only.
  const std::vector<PartitionKey>& keys_of(MemberId member) const;
  bool knows_partitions() const { return knows_partitions_; }
  // Whether a member can talk to one that holds the key.
  bool talks_to(MemberId member, PartitionKey key) const;
  // The first of the receiver's keys that the sender can talk to.
  std::optional<PartitionKey> key_between(MemberId sender, MemberId receiver) const;

 private:
  struct Junction {
    Ports trunks_in;
    std::vector<MemberId> members;
  };

  // Of a switch: its place among the switches, and where its ports are in by_number_.
  struct Exits {
    std::uint32_t place = 0;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  void add_switch(NodeIndex node, std::size_t ports);
  void copy_tables(const Snapshot& snapshot);
  void add_member(PortId port, Lid lid, std::uint32_t tenancy);

  Outlets outlets_;
  std::vector<double> rates_;
  std::vector<PortRef> refs_;
  std::vector<NodeIndex> node_of_;
  std::vector<Junction> nodes_;
  std::vector<Exits> exits_;  // by node
  Ports by_number_;           // kNoPort where no data leaves
  // Each switch's port for each member. A search asks many switches about one member, so a member's
  // entries are adjacent.
  std::vector<std::uint8_t> choices_;
  std::size_t switch_count_ = 0;
  std::vector<Member> members_;
  std::vector<std::vector<PartitionKey>> tenancies_;
  bool knows_partitions_ = false;
};

}  // namespace ibwarden::rounds
