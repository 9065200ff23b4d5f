#include "ibwarden/rounds/reach.hpp"

#include <algorithm>
#include <numeric>

namespace ibwarden::rounds {
namespace {

// The members at one switch that may talk to the members of one tenancy.
struct Leaf {
  NodeIndex node = 0;
  double sum = 0;  // of their rates
  double fastest = 0;
  std::size_t count = 0;
};

bool is_on_a_switch(const Map& map, MemberId member) {
  return map.outlets()[peer_of(map.members()[member].port)].on_switch;
}

std::vector<Leaf> leaves_for(const Map& map, MemberId receiver) {
  std::vector<Leaf> leaves;
  for (NodeIndex node = 0; node < map.node_count(); ++node) {
    Leaf leaf = {node};
    for (const MemberId member : map.members_at(node)) {
      if (!is_on_a_switch(map, member) || !map.key_between(member, receiver)) continue;
      const double rate = map.rate(map.members()[member].port);
      leaf = {node, leaf.sum + rate, std::max(leaf.fastest, rate), leaf.count + 1};
    }
    if (leaf.count != 0) leaves.push_back(leaf);
  }
  return leaves;
}

}  // namespace

// The routes to one receiver at a time.
class Reach::Tree {
 public:
  Tree(const Map& map, Reach& reach) : map_(map), reach_(reach), nodes_(map.node_count()) {}

  void grow(MemberId receiver, const std::vector<Leaf>& leaves) {
    receiver_ = receiver;
    order_.clear();
    const PortId own = map_.members()[receiver].port;
    for (Leaf leaf : leaves) {
      if (leaf.node == map_.node_beyond(own) && map_.key_between(receiver, receiver)) {
        leaf.sum -= map_.rate(own);
        if (--leaf.count == 0) continue;
      }
      if (!walk_from(leaf.node)) {
        ++reach_.broken_routes_;
        continue;
      }
      nodes_[leaf.node].offered = leaf.sum;
      nodes_[leaf.node].fastest = leaf.fastest;
    }
    if (!order_.empty()) reach_.used_[own] = true;
    std::for_each(order_.rbegin(), order_.rend(), [this](NodeIndex node) { pass_on(node); });
  }

 private:
  struct Visit {
    MemberId receiver = kNoPort;
    PortId output = kNoPort;
    bool arrives = false;
    double narrowest = 0;  // from its output on
    double offered = 0;    // by one sender at each input
    double fastest = 0;
  };

  // A node that is met again before its route has arrived is in a loop.
  bool walk_from(NodeIndex node) {
    const PortId last = peer_of(map_.members()[receiver_].port);
    walked_.clear();
    bool arrives = false;
    double narrowest = map_.rate(last);
    for (;; node = map_.node_beyond(nodes_[node].output)) {
      Visit& visit = nodes_[node];
      if (visit.receiver == receiver_) {
        arrives = visit.arrives;
        narrowest = visit.narrowest;
        break;
      }
      visit = {receiver_, map_.next(node, receiver_)};
      walked_.push_back(node);
      arrives = visit.output == last;
      if (arrives || visit.output == kNoPort) break;
    }
    for (auto at = walked_.rbegin(); arrives && at != walked_.rend(); ++at) {
      Visit& visit = nodes_[*at];
      visit.arrives = true;
      visit.narrowest = narrowest = std::min(narrowest, map_.rate(visit.output));
      order_.push_back(*at);
    }
    return arrives;
  }

  void pass_on(NodeIndex node) {
    const Visit& visit = nodes_[node];
    const double rate = map_.rate(visit.output);
    reach_.used_[visit.output] = true;
    reach_.receivers_[visit.output].offer(receiver_);
    if (visit.offered >= kOverload * rate && visit.narrowest >= rate) {
      reach_.contending_[visit.output].offer(receiver_);
    }
    Visit& onward = nodes_[map_.node_beyond(visit.output)];
    onward.offered += std::min(visit.fastest, rate);
    onward.fastest = std::max(onward.fastest, std::min(visit.fastest, rate));
  }

  const Map& map_;
  Reach& reach_;
  MemberId receiver_ = 0;
  std::vector<Visit> nodes_;
  std::vector<NodeIndex> order_;  // each comes after the node that it sends to
  std::vector<NodeIndex> walked_;
};

// Every member has the same chance to stay, and the choice is the same in every run.
void Reach::Sample::offer(MemberId member) {
  constexpr std::size_t kMostKept = 64;
  constexpr std::uint64_t kScatter = 0x9e3779b97f4a7c15;
  ++offered;
  if (kept.size() < kMostKept) return kept.push_back(member);
  const auto draw = static_cast<std::uint32_t>((member + 1ULL) * kScatter >> 32);
  if (draw % offered < kMostKept) kept[draw % offered] = member;
}

Reach::Reach(const Map& map)
    : used_(map.outlets().size()), receivers_(used_.size()), contending_(used_.size()) {
  std::vector<MemberId> members(map.members().size());
  std::iota(members.begin(), members.end(), 0);
  const auto tenancy = [&](MemberId member) { return map.members()[member].tenancy; };
  std::ranges::stable_sort(members, {}, tenancy);
  Tree tree(map, *this);
  std::vector<Leaf> leaves;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (i == 0 || tenancy(members[i]) != tenancy(members[i - 1])) {
      leaves = leaves_for(map, members[i]);
    }
    const PortId own = map.members()[members[i]].port;
    if (is_on_a_switch(map, members[i])) {
      tree.grow(members[i], leaves);
    } else if (const auto other = map.member_with(peer_of(own))) {
      used_[own] = map.key_between(members[i], *other).has_value();
    }
  }
}

}  // namespace ibwarden::rounds
