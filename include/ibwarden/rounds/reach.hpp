#pragma once

#include <cstddef>
#include <vector>

#include "ibwarden/rounds/map.hpp"

namespace ibwarden::rounds {

// Senders must offer a port this much of its rate, so that its queue never runs empty.
inline constexpr double kOverload = 1.2;

// What the members can do to each port, by the routes between all of them that may talk.
class Reach {
 public:
  explicit Reach(const Map& map);

  // Whether any route leaves by it.
  bool is_used(PortId port) const { return used_[port]; }
  // Of a switch's port: some of the members that it leads to.
  const std::vector<MemberId>& receivers(PortId port) const { return receivers_[port].kept; }
  // Some of those members, whose senders can overload this port without overloading a later one.
  const std::vector<MemberId>& contending(PortId port) const { return contending_[port].kept; }
  // How many pairs of a switch and a member have no route, although hosts there may talk to it.
  std::size_t broken_routes() const { return broken_routes_; }

 private:
  struct Sample {
    void offer(MemberId member);

    std::vector<MemberId> kept;
    std::uint32_t offered = 0;
  };
  class Tree;

  std::vector<bool> used_;
  std::vector<Sample> receivers_;
  std::vector<Sample> contending_;
  std::size_t broken_routes_ = 0;
};

}  // namespace ibwarden::rounds
