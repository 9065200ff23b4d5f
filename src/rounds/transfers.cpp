#include "packing.hpp"

namespace ibwarden::rounds {
namespace {

constexpr unsigned kPairsCompared = 24;
constexpr std::size_t kMostPairsOfATrial = 32;

class Transfers : public Tactic {
 public:
  Transfers(const Map& map, const Reach& reach, const std::vector<Request>& requests,
            bool shares_trials)
      : map_(map), reach_(reach), needed_(map.outlets().size()), shares_trials_(shares_trials) {
    for (const Request& request : requests) needed_[request.target] = true;
  }

  bool owns_the_way_back() const override { return false; }
  bool is_needed(PortId target) const override { return needed_[target]; }

  // The lesser test fills only a part of the port.
  std::optional<Trial> find(Board& board, PortId target, bool will_do_with_less) override {
    Trial trial = {target};
    while (load_on(trial, target) < map_.rate(target) && trial.flows.size() < kMostPairsOfATrial) {
      const auto flow = best_pair(board, trial, will_do_with_less);
      if (!flow) break;
      board.hold(*flow, false);
      trial.flows.push_back(*flow);
    }
    const bool is_full = load_on(trial, target) >= map_.rate(target);
    if (trial.flows.empty() || (!is_full && !will_do_with_less)) return std::nullopt;
    return trial;
  }

  void note(const Trial& placed) override {
    // Flows that offer the target more than it can send are held back.
    if (!shares_trials_ || load_on(placed, placed.target) > map_.rate(placed.target)) return;
    for (const Flow& flow : placed.flows) {
      for (const PortId port : flow.there) {
        if (load_on(placed, port) >= map_.rate(port)) needed_[port] = false;
      }
    }
  }

 private:
  double load_on(const Trial& trial, PortId port) const {
    double load = 0;
    for (const Flow& flow : trial.flows) {
      if (std::ranges::count(flow.there, port) != 0) load += narrowest_on(map_, flow.there);
    }
    return load;
  }

  // Flows of one trial may share a port that is no narrower than the target.
  bool fits_beside(const Board& board, const Trial& trial) const {
    return std::ranges::none_of(flow_.there, [&](PortId port) {
      return board.is_held(port) && map_.rate(port) < map_.rate(trial.target);
    });
  }

  std::optional<Flow> best_pair(Board& board, const Trial& trial, bool will_do_with_less) {
    const PortId target = trial.target;
    // An adapter sends to one receiver at a time.
    const bool must_fill = !map_.outlets()[target].on_switch && !will_do_with_less;
    std::optional<Flow> best;
    std::pair<double, std::ptrdiff_t> most;
    unsigned compared = 0;
    const auto consider = [&](MemberId sender, MemberId receiver) {
      if (!choose_partition(sender, receiver) || !board.lay(flow_, false)) return false;
      const auto same = std::ranges::find(trial.flows, receiver, &Flow::receiver);
      if (same != trial.flows.end() && same->partition != flow_.partition) return false;
      const double rate = narrowest_on(map_, flow_.there);
      if (!fits_beside(board, trial) || (must_fill && rate < map_.rate(target))) return false;
      const auto gain =
          std::ranges::count_if(flow_.there, [&](PortId port) { return needed_[port]; });
      if (!best || std::pair(rate, gain) > most) {
        best = flow_;
        most = {rate, gain};
      }
      const bool is_ideal = !shares_trials_ || gain == std::ssize(flow_.there);
      return (is_ideal && rate >= map_.rate(target)) || ++compared >= kPairsCompared;
    };
    if (map_.outlets()[target].on_switch) {
      board.each_of(reach_.receivers(target), [&](MemberId receiver) {
        if (!board.is_free(receiver) &&
            std::ranges::count(trial.flows, receiver, &Flow::receiver) == 0)
          return false;
        // A few senders to each of several receivers give more choice than many to one.
        const unsigned enough =
            compared + kPairsCompared / (reach_.receivers(target).size() > 1 ? 6 : 1);
        bool done = false;
        board.each_source(map_.node_of(target), receiver, {}, [&](MemberId sender) {
          done = consider(sender, receiver);
          return done || compared >= enough;
        });
        return done;
      });
    } else if (const auto sender = map_.member_with(target); sender && board.is_free(*sender)) {
      board.each_near(map_.node_beyond(target),
                      [&](MemberId receiver) { return consider(*sender, receiver); });
    }
    return best;
  }

  bool choose_partition(MemberId sender, MemberId receiver) {
    const auto card = [&](MemberId member) { return map_.node_of(map_.members()[member].port); };
    const auto key = map_.key_between(sender, receiver);
    if (!key || card(sender) == card(receiver)) return false;
    flow_.sender = sender;
    flow_.receiver = receiver;
    flow_.partition = partition_of(*key);
    return true;
  }

  const Map& map_;
  const Reach& reach_;
  std::vector<bool> needed_;
  bool shares_trials_;
  Flow flow_;
};

}  // namespace

std::vector<Round> plan_transfers(const Map& map, const Reach& reach,
                                  const std::vector<Request>& requests, const Terms& terms) {
  Transfers tactic(map, reach, requests, terms.uses.empty());
  return pack(map, requests, terms, tactic);
}

}  // namespace ibwarden::rounds
