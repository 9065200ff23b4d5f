#include "packing.hpp"

namespace ibwarden::rounds {
namespace {

// How many flows that fit are compared, to take the one that needs the fewest cables.
constexpr unsigned kFlowsCompared = 32;
constexpr std::size_t kMostSendersOfATrial = 64;

class Contention : public Tactic {
 public:
  Contention(const Map& map, const Reach& reach) : map_(map), reach_(reach) {}

  bool owns_the_way_back() const override { return true; }
  bool is_needed(PortId /*target*/) const override { return true; }

  // The lesser test has one sender that is faster than the port.
  std::optional<Trial> find(Board& board, PortId target, bool will_do_with_less) override {
    if (!map_.outlets()[target].on_switch) return adapter_alone(board, target);
    std::optional<Trial> found;
    board.each_of(reach_.contending(target), [&](MemberId receiver) {
      if (!board.is_free(receiver) || !is_open_from(board, target, receiver)) return false;
      for (const PartitionKey key : map_.keys_of(receiver)) {
        found = overload(board, {target}, receiver, key, will_do_with_less ? 1 : 2);
        if (found) return true;
        board.release();
      }
      return false;
    });
    return found;
  }

 private:
  bool is_open_from(const Board& board, PortId port, MemberId receiver) const {
    const PortId last = peer_of(map_.members()[receiver].port);
    while (port != last) {
      port = map_.next(map_.node_beyond(port), receiver);
      if (!board.is_open(port) || !board.may_use(port, Use::not_before_the_target)) return false;
    }
    return true;
  }

  std::optional<Trial> adapter_alone(Board& board, PortId target) {
    const auto sender = map_.member_with(target);
    if (!sender || !board.is_free(*sender)) return std::nullopt;
    const auto fits = [&](MemberId receiver) {
      const auto key = map_.key_between(*sender, receiver);
      if (!key || map_.node_of(map_.members()[receiver].port) == map_.node_of(target)) {
        return false;
      }
      aim(*sender, receiver, *key);
      return board.lay(flow_, true) && narrowest_on(map_, flow_.there) >= map_.rate(target);
    };
    if (!board.each_near(map_.node_beyond(target), fits)) return std::nullopt;
    return Trial{target, {flow_}};
  }

  // Each sender enters the switch by another port, so that their flows meet nowhere earlier.
  std::optional<Trial> overload(Board& board, Trial trial, MemberId receiver, PartitionKey key,
                                std::size_t fewest) {
    double offered = 0;
    while (offered < kOverload * map_.rate(trial.target) || trial.flows.size() < fewest) {
      if (trial.flows.size() == kMostSendersOfATrial) return std::nullopt;
      const auto flow = cheapest_sender(board, trial, receiver, key);
      if (!flow) return std::nullopt;
      board.hold(*flow, true);
      const Ports before(flow->there.begin(), std::ranges::find(flow->there, trial.target));
      offered += narrowest_on(map_, before);
      trial.flows.push_back(*flow);
    }
    return trial;
  }

  std::optional<Flow> cheapest_sender(Board& board, const Trial& trial, MemberId receiver,
                                      PartitionKey key) {
    const NodeIndex own_card = map_.node_of(map_.members()[receiver].port);
    Ports inputs;
    for (const Flow& flow : trial.flows)
      inputs.push_back(*std::prev(std::ranges::find(flow.there, trial.target)));
    std::optional<Flow> best;
    std::size_t least = SIZE_MAX;
    unsigned compared = 0;
    board.each_source(map_.node_of(trial.target), receiver, inputs, [&](MemberId sender) {
      if (!map_.talks_to(sender, key) || map_.node_of(map_.members()[sender].port) == own_card) {
        return false;
      }
      aim(sender, receiver, key);
      if (!board.lay(flow_, true)) return false;
      const std::size_t extra = cables_only_for_replies(board);
      // A narrow link on the way would make the queue there.
      const bool narrows = narrowest_on(map_, flow_.there) <
                           std::min(map_.rate(flow_.there.front()), map_.rate(trial.target));
      const std::size_t cost = flow_.there.size() + extra + (narrows ? 100 : 0);
      if (cost < least) best = flow_;
      least = std::min(least, cost);
      return (extra == 0 && !narrows) || ++compared == kFlowsCompared;
    });
    return best;
  }

  std::size_t cables_only_for_replies(const Board& board) const {
    return std::ranges::count_if(flow_.back, [&](PortId port) {
      return !board.is_held(port) && std::ranges::count(flow_.there, peer_of(port)) == 0;
    });
  }

  void aim(MemberId sender, MemberId receiver, PartitionKey key) {
    flow_.sender = sender;
    flow_.receiver = receiver;
    flow_.partition = partition_of(key);
  }

  const Map& map_;
  const Reach& reach_;
  Flow flow_;  // the one that is being looked at, whose routes' memory is used again
};

}  // namespace

std::vector<Round> plan_contention(const Map& map, const Reach& reach,
                                   const std::vector<Request>& requests, const Terms& terms) {
  Contention tactic(map, reach);
  return pack(map, requests, terms, tactic);
}

}  // namespace ibwarden::rounds
