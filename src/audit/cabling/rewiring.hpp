#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

// How a fabric's cables differ from those that a plan or an older snapshot has.
namespace ibwarden::audit {

// An end is absent if the fabric lacks its node or port. No port may be wanted by two cables.
using WantedCable = std::array<std::optional<PortRef>, 2>;

// Each number is an index into the wanted cables.
struct Rewiring {
  // The cable is in its port at this end, but leads elsewhere.
  struct Move {
    std::size_t cable;
    std::size_t end;
  };
  // Two of the moves, which exchanging the plugs in these two ports would undo.
  struct Swap {
    std::array<Move, 2> moves;
    std::array<PortRef, 2> plugs;
  };

  std::vector<std::size_t> kept;
  std::vector<Swap> swaps;
  std::vector<Move> moves;
  std::vector<std::size_t> lacking;
  std::vector<Link> extra;  // the fabric's cables that are none of the above
};

// A cable with an absent end is never taken as moved.
Rewiring find_rewiring(const Fabric& fabric, const std::vector<WantedCable>& wanted);

// A value for each port of a fabric.
template <typename T>
class PortMap {
 public:
  explicit PortMap(const Fabric& fabric) {
    std::size_t total = 0;
    for (const Node& node : fabric.nodes()) {
      starts_.push_back(total);
      total += node.ports.size();
    }
    values_.resize(total);
  }

  decltype(auto) operator[](PortRef ref) { return values_[index(ref)]; }
  decltype(auto) operator[](PortRef ref) const { return values_[index(ref)]; }

 private:
  std::size_t index(PortRef ref) const { return starts_[number(ref.node)] + number(ref.port); }

  std::vector<std::size_t> starts_;
  std::vector<T> values_;
};

}  // namespace ibwarden::audit
