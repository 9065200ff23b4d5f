#include "packing.hpp"

namespace ibwarden::rounds {
namespace {

// In a round that has trials, a port that is hard to place is left for a later one.
constexpr std::size_t kUsualEffort = 400;

// A request, and how far its terms have been relaxed.
struct Waiting {
  const Request* request;
  std::size_t concessions = 0;
};

class Packer {
 public:
  Packer(const Map& map, const Terms& terms, Tactic& tactic)
      : map_(map), terms_(terms), tactic_(tactic), empty_(map, terms) {}

  // Removes from `waiting` the requests that it places, and those that no round could hold.
  Round fill(std::vector<Waiting>& waiting) {
    Board board(map_, terms_);
    Round round;
    std::erase_if(waiting, [&](Waiting& one) {
      if (!tactic_.is_needed(one.request->target)) return true;
      if (round.size() == terms_.most_at_once || !board.is_open(one.request->target)) return false;
      auto trial = attempt(board, one, round.empty() ? SIZE_MAX : kUsualEffort);
      if (!trial) return false;
      board.commit(*trial, tactic_.owns_the_way_back());
      tactic_.note(round.emplace_back(std::move(*trial)));
      return true;
    });
    return round;
  }

  // Relaxes the request's terms just enough to test its port in an empty round. False if that is
  // impossible.
  bool settle_terms(Waiting& one) {
    for (; one.concessions < 2 * std::max<std::size_t>(terms_.uses.size(), 1); ++one.concessions) {
      if (attempt(empty_, one, SIZE_MAX)) return true;
    }
    return false;
  }

 private:
  std::optional<Trial> attempt(Board& board, const Waiting& one, std::size_t effort) {
    const auto* uses = terms_.uses.empty() ? nullptr : &terms_.uses[one.concessions / 2];
    board.begin(*one.request, uses, effort);
    return tactic_.find(board, one.request->target, one.concessions % 2 == 1);
  }

  const Map& map_;
  const Terms& terms_;
  Tactic& tactic_;
  Board empty_;
};

// Ports between switches, then those that face hosts, and then adapters.
int ease_of(const Outlets& outlets, PortId port) {
  if (joins_switches(outlets, port)) return 0;
  return outlets[port].on_switch ? 1 : 2;
}

// Neighbours in the list need the same few hosts, so they are kept apart.
std::uint32_t shuffled(PortId port) {
  constexpr std::uint64_t kScatter = 0x9e3779b97f4a7c15;
  const std::uint64_t mixed = port * kScatter;
  return static_cast<std::uint32_t>((mixed ^ mixed >> 29) * kScatter >> 32);
}

}  // namespace

std::vector<Round> pack(const Map& map, const std::vector<Request>& requests, const Terms& terms,
                        Tactic& tactic) {
  Packer packer(map, terms, tactic);
  std::vector<Waiting> waiting;
  for (const Request& request : requests) {
    if (Waiting one = {&request}; packer.settle_terms(one)) waiting.push_back(one);
  }
  std::ranges::sort(waiting, {}, [&](const Waiting& one) {
    const PortId target = one.request->target;
    return std::tuple(ease_of(map.outlets(), target), shuffled(target), target);
  });
  std::vector<Round> rounds;
  // Each search starts at a pseudo-random place, so it may miss a trial that an earlier search
  // found, but seldom twice.
  constexpr unsigned kMostEmptyRounds = 8;
  for (unsigned empty = 0; !waiting.empty() && empty < kMostEmptyRounds;) {
    Round round = packer.fill(waiting);
    if (round.empty()) {
      ++empty;
    } else {
      rounds.push_back(std::move(round));
    }
  }
  return rounds;
}

double narrowest_on(const Map& map, const Ports& way) {
  double narrowest = map.rate(way.front());
  for (const PortId port : way) narrowest = std::min(narrowest, map.rate(port));
  return narrowest;
}

}  // namespace ibwarden::rounds
