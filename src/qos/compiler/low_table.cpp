#include "compiler/low_table.hpp"

#include <algorithm>
#include <bit>

namespace ibwarden::qos {
namespace {

constexpr std::uint8_t kLargestWeight = 255;

// A round of the table, before the turns of the high-priority lanes are put in.
struct RoundPlan {
  unsigned entries = 0;  // with those turns
  FittedTable shared;
};

// Every second entry goes to high priority, unless the shares need more of them.
RoundPlan plan_round(const LaneDemands& demands, unsigned entries, unsigned mtu) {
  if (demands.shares.empty()) return {entries, {.error = 0}};
  if (demands.high.empty()) return {entries, fit_full_table(demands.shares, entries, mtu)};
  const unsigned most = entries - static_cast<unsigned>(demands.high.size());
  const unsigned least =
      std::clamp(entries / 2, static_cast<unsigned>(demands.shares.size()), most);
  RoundPlan plan{entries};
  for (unsigned count = least; count <= most && plan.shared.error > kShareTolerance; ++count) {
    FittedTable fitted = fit_full_table(demands.shares, count, mtu);
    if (fitted.is_nearer_than(plan.shared)) plan.shared = std::move(fitted);
  }
  return plan;
}

// Shortest first: a short round that is repeated holds on more ports, and does not change when
// more is learnt about the fabric. Each divides the smallest table.
std::vector<unsigned> round_lengths(const LaneDemands& demands, unsigned smallest_table) {
  const auto lanes = static_cast<unsigned>(demands.shares.size() + demands.high.size());
  const unsigned longest = std::max(std::min(smallest_table, kUsableEntries), lanes);
  std::vector<unsigned> lengths;
  if (lanes == 2 && longest % 2 == 0) lengths.push_back(2);
  if (lanes <= kCommonEntries && longest % kCommonEntries == 0) lengths.push_back(kCommonEntries);
  if (lengths.empty() || lengths.back() != longest) lengths.push_back(longest);
  return lengths;
}

ArbitrationTable with_high_turns(const RoundPlan& plan, const std::vector<VirtualLane>& high) {
  const std::size_t turns = plan.entries - plan.shared.table.size();
  ArbitrationTable round;
  std::size_t given = 0;
  for (std::size_t i = 0; i < plan.entries; ++i) {
    const bool is_due = given * plan.entries <= i * turns && given < turns;
    if (is_due) {
      round.push_back({high.at(given++ % high.size()), kLargestWeight});
    } else {
      round.push_back(plan.shared.table.at(i - given));
    }
  }
  return round;
}

// Rotating a round does not change its shares or waits. If it starts with one odd and one even
// lane, its first two entries serve both lanes of a port with two lanes and two entries, such as an
// aggregation node's.
void begin_with_both_parities(ArbitrationTable& round) {
  const auto differ = [](const ArbitrationEntry& one, const ArbitrationEntry& next) {
    return opensm::folded(one.lane, 2) != opensm::folded(next.lane, 2);
  };
  const auto start = std::ranges::adjacent_find(round, differ);
  if (start != round.end()) std::ranges::rotate(round, start);
}

// Makes the first `lanes` entries fold onto every lane that such a port sends on.
void put_each_lane_in_front(ArbitrationTable& round, unsigned lanes) {
  Lanes seen;
  for (auto slot = round.begin(); slot != round.end(); ++slot) {
    const auto fresh = std::find_if(slot, round.end(), [&](const ArbitrationEntry& entry) {
      return !seen[number(opensm::folded(entry.lane, lanes))];
    });
    if (fresh == round.end()) return;
    std::rotate(slot, fresh, fresh + 1);
    seen.set(number(opensm::folded(slot->lane, lanes)));
  }
}

void suit_small_tables(ArbitrationTable& round, const Target& target) {
  begin_with_both_parities(round);
  unsigned widest = 2;
  for (const PortProfile& profile : target.profiles) {
    const bool cuts_round = profile.facts.low_capacity < round.size();
    if (profile.is_aggregation_link && cuts_round)
      widest = std::max(widest, profile.facts.link_vls);
  }
  // Each step leaves in place the entries that the narrower ports need.
  for (unsigned lanes = 4; lanes <= std::bit_ceil(widest); lanes *= 2) {
    put_each_lane_in_front(round, lanes);
  }
}

// OpenSM pads a table with zeros, so it is as long as the largest of any port.
unsigned entries_to_fill(const Target& target) {
  unsigned entries = kCommonEntries;
  for (const PortProfile& profile : target.profiles) {
    if (!profile.carries_data()) continue;
    entries = std::max({entries, profile.facts.low_capacity, profile.facts.high_capacity});
  }
  return std::min(entries, kUsableEntries);
}

// A lane that is spare on narrow ports is spare on wider ones too. Odd ones come first, since they
// never fold onto VL0: OpenSM may take a table of nothing but zeros as written already.
VirtualLane spare_lane(const ArbitrationTable& low) {
  for (const unsigned lanes : {2U, 4U, 8U, 15U}) {
    Lanes used;
    for (const ArbitrationEntry& entry : low) used.set(number(opensm::folded(entry.lane, lanes)));
    for (const unsigned first : {1U, 2U}) {
      for (unsigned lane = first; lane < lanes; lane += 2) {
        if (!used[lane]) return VirtualLane(lane);
      }
    }
  }
  return VirtualLane{1};
}

}  // namespace

Arbiter arbiter_without_high_table(const LaneDemands& demands, const Target& target) {
  Arbiter arbiter{.mtu = target.mtu};
  if (demands.shares.empty() && demands.high.empty()) return arbiter;
  RoundPlan best;
  for (const unsigned entries : round_lengths(demands, target.arbitration_entries)) {
    RoundPlan plan = plan_round(demands, entries, target.mtu);
    if (plan.shared.is_nearer_than(best.shared)) best = std::move(plan);
    if (best.shared.error <= kShareTolerance) break;
  }
  ArbitrationTable round = with_high_turns(best, demands.high);
  suit_small_tables(round, target);
  const std::size_t entries = std::max<std::size_t>(entries_to_fill(target), round.size());
  for (std::size_t i = 0; i < entries; ++i) arbiter.low.push_back(round[i % round.size()]);
  arbiter.high.assign(entries, {spare_lane(round), 0});
  return arbiter;
}

}  // namespace ibwarden::qos
