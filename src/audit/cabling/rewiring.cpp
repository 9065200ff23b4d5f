#include "rewiring.hpp"

#include <algorithm>
#include <map>

namespace ibwarden::audit {
namespace {

class RewiringFinder {
 public:
  RewiringFinder(const Fabric& fabric, const std::vector<WantedCable>& wanted)
      : fabric_(fabric), wanted_(wanted), claimed_(fabric), settled_(wanted.size()) {}

  Rewiring find() && {
    for (std::size_t cable = 0; cable < wanted_.size(); ++cable) sort_out(cable);
    for (const auto& [port, move] : wrong_ends_) try_swap(move);
    // The end that stayed is most likely an adapter, or else one that still reaches the right node.
    take_moves([&](PortRef end, PortRef) { return !fabric_.node(end.node).is_switch(); });
    take_moves([&](PortRef end, PortRef other) { return peer(end)->node == other.node; });
    take_moves([&](PortRef end, PortRef) { return !wrong_ends_.contains(*peer(end)); });
    take_moves([](PortRef, PortRef) { return true; });
    for (std::size_t cable = 0; cable < wanted_.size(); ++cable) {
      if (!settled_[cable]) found_.lacking.push_back(cable);
    }
    for (const Link& link : fabric_.links()) {
      if (!claimed_[link.a]) found_.extra.push_back(link);
    }
    std::ranges::sort(found_.moves, {}, &Rewiring::Move::cable);
    return std::move(found_);
  }

 private:
  using Move = Rewiring::Move;

  std::optional<PortRef> peer(PortRef port) const { return fabric_.port(port).peer; }
  PortRef near_end(Move move) const { return wanted_[move.cable][move.end].value(); }
  PortRef far_end(Move move) const { return wanted_[move.cable][1 - move.end].value(); }

  void settle(Move move) {
    settled_[move.cable] = true;
    claimed_[near_end(move)] = true;
    claimed_[peer(near_end(move)).value()] = true;
  }

  void sort_out(std::size_t cable) {
    const auto& [a, b] = wanted_[cable];
    if (!a || !b) return;
    if (peer(*a) == b) {
      settle({cable, 0});
      return found_.kept.push_back(cable);
    }
    wrong_ends_.emplace(*a, Move{cable, 0});
    wrong_ends_.emplace(*b, Move{cable, 1});
  }

  // Wanted: a-b and c-d. Found: a-d and c-b. So exchange the plugs in a and c, or in b and d.
  void try_swap(Move move) {
    const PortRef a = near_end(move);
    const PortRef b = far_end(move);
    if (settled_[move.cable] || !peer(a) || !peer(b)) return;
    const auto other = wrong_ends_.find(*peer(b));
    if (other == wrong_ends_.end() || far_end(other->second) != peer(a)) return;
    const std::array near{a, *peer(b)};
    const std::array far{b, *peer(a)};
    Rewiring::Swap swap{{move, other->second}, ease(far) > ease(near) ? far : near};
    for (Move& each : swap.moves) {
      if (swap.plugs == near) each.end = 1 - each.end;
      settle(each);
    }
    found_.swaps.push_back(swap);
  }

  // Two plugs of one node are the easiest to exchange, and then those of switches.
  std::pair<bool, int> ease(const std::array<PortRef, 2>& plugs) const {
    return {plugs[0].node == plugs[1].node,
            fabric_.node(plugs[0].node).is_switch() + fabric_.node(plugs[1].node).is_switch()};
  }

  template <typename Stayed>
  void take_moves(Stayed stayed) {
    for (const auto& [port, move] : wrong_ends_) {
      if (settled_[move.cable] || !peer(port) || claimed_[port] || !stayed(port, far_end(move))) {
        continue;
      }
      settle(move);
      found_.moves.push_back(move);
    }
  }

  const Fabric& fabric_;
  const std::vector<WantedCable>& wanted_;
  PortMap<bool> claimed_;
  std::vector<bool> settled_;
  std::map<PortRef, Move> wrong_ends_;
  Rewiring found_;
};

}  // namespace

Rewiring find_rewiring(const Fabric& fabric, const std::vector<WantedCable>& wanted) {
  return RewiringFinder(fabric, wanted).find();
}

}  // namespace ibwarden::audit
