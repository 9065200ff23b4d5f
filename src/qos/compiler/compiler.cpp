#include "ibwarden/qos/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/low_table.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos {
namespace {

// 128 KiB: a burst of small messages passes whole, and a flood still leaves the others 3% or more.
constexpr std::uint8_t kCompiledHighLimit = 32;
constexpr std::uint8_t kOnePacketWeight = 64;

// The fewest lanes on which the classes stay apart, so that the tables suit the smallest ports.
unsigned lanes_needed(const Policy& policy) {
  for (const unsigned count : {1U, 2U, 4U, 8U}) {
    Lanes taken;
    std::size_t unpinned = 0;
    for (const TrafficClass& traffic : policy.classes) {
      if (!traffic.pinned_lane) ++unpinned;
      if (traffic.pinned_lane) taken.set(number(opensm::folded(*traffic.pinned_lane, count)));
    }
    if (policy.classes.size() <= count && taken.count() + unpinned == policy.classes.size()) {
      return count;
    }
  }
  return 15;
}

// By class. A lane with the number of the SL is easiest to recognise, so that is tried first.
std::vector<VirtualLane> assign_lanes(const Policy& policy, unsigned count) {
  std::vector<std::optional<VirtualLane>> chosen(policy.classes.size());
  Lanes taken;
  const auto offer = [&](auto lane_for) {
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const unsigned lane = lane_for(policy.classes[i]);
      if (chosen[i] || lane >= count || taken[lane]) continue;
      chosen[i] = VirtualLane(lane);
      taken.set(lane);
    }
  };
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chosen[i] = policy.classes[i].pinned_lane;
    if (chosen[i]) taken.set(number(opensm::folded(*chosen[i], count)));
  }
  const auto first_for_default = [&](const TrafficClass& one) {
    return one.is_default ? 0 : count;
  };
  // An idle high table cannot name VL0, so VL0 must not be the lane that is left over.
  if (!policy.fabric.high_table) offer(first_for_default);
  offer([](const TrafficClass& traffic) { return number(traffic.sl); });
  offer(first_for_default);
  for (unsigned lane = 0; lane < count; ++lane) offer([&](const TrafficClass&) { return lane; });
  std::vector<VirtualLane> lanes;
  lanes.reserve(chosen.size());
  for (const auto& lane : chosen) lanes.push_back(lane.value_or(VirtualLane{0}));
  return lanes;
}

// Merging the smallest shares gives up the least; high-priority classes have no share to lose.
std::string suggest_merges(const Policy& policy, std::size_t excess) {
  std::vector<const TrafficClass*> high;
  std::vector<const TrafficClass*> low;
  for (const TrafficClass& one : policy.classes) (one.high_priority ? high : low).push_back(&one);
  std::ranges::stable_sort(low, {}, &TrafficClass::share);
  if (high.size() + low.size() - excess == 1) return "merge them all";
  std::vector<std::string> merges;
  for (const auto* group : {&high, &low}) {
    const std::size_t count = std::min(group->size(), excess + 1);
    if (count < 2) continue;
    std::vector<std::string> names;
    names.reserve(count);
    for (std::size_t i = 0; i < count; ++i) names.push_back("'" + group->at(i)->name + "'");
    merges.push_back(fmt::format("merge {} ({})", text::listed(names),
                                 group == &high ? "all of high priority" : "the smallest shares"));
    excess -= count - 1;
  }
  return text::join(merges, ", and ");
}

Problem lack_of_lanes(const Policy& policy, const Target& target) {
  const bool is_limited = std::ranges::all_of(target.profiles, [&](const PortProfile& profile) {
    return !profile.carries_data() || profile.is_aggregation_link ||
           profile.facts.link_vls > target.data_vls;
  });
  std::string remedy = suggest_merges(policy, policy.classes.size() - target.data_vls);
  const char* limiter = "the smallest port has only";
  if (is_limited) {
    limiter = "max_op_vls allows only";
    remedy += ", or raise 'operational_vls' under 'credits', which bounces every host link";
  } else if (target.offered_vls > target.data_vls) {
    limiter = "ports run only";
    remedy += ", or ask for more with 'operational_vls' under 'credits', which bounces host links";
  } else if (target.lanes_assumed) {
    limiter = "ports are assumed to have";
    remedy += ", or give the real number as 'data_vls' under 'fabric'";
  }
  return {policy.classes.at(target.data_vls).place,
          fmt::format("{} classes need a lane each, and {} {}", policy.classes.size(), limiter,
                      text::counted(target.data_vls, "data lane")),
          remedy};
}

std::optional<Problem> lack_of_entries(const Policy& policy, const Target& target) {
  std::array<unsigned, 2> needed{};
  for (const TrafficClass& traffic : policy.classes) {
    const bool is_in_high_table = traffic.high_priority && policy.fabric.high_table;
    if (++needed.at(is_in_high_table ? 1 : 0) <= target.arbitration_entries) continue;
    return Problem{traffic.place,
                   fmt::format("each class needs an entry in an arbitration table, and the tables "
                               "of the smallest port hold {}",
                               target.arbitration_entries),
                   "merge the smallest classes, or give the real size as 'arbitration_entries' "
                   "under 'fabric'"};
  }
  return std::nullopt;
}

LaneDemands demands_of(const Policy& policy, const std::vector<VirtualLane>& lanes) {
  LaneDemands demands;
  std::vector<LaneShare>& wanted = demands.shares;
  double total = 0;
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    const TrafficClass& traffic = policy.classes[i];
    if (lanes[i] == kManagementLane) continue;
    if (traffic.high_priority) {
      demands.high.push_back(lanes[i]);
      continue;
    }
    auto lane = std::ranges::find(wanted, lanes[i], &LaneShare::lane);
    if (lane == wanted.end()) lane = wanted.insert(lane, {lanes[i], 0});
    // Under raw tables a class may have no share, and its lane needs weight all the same.
    lane->share += traffic.share.value_or(kShareTolerance);
    total += traffic.share.value_or(kShareTolerance);
  }
  for (LaneShare& lane : wanted) lane.share /= total;
  return demands;
}

Arbiter arbiter_with_high_table(const LaneDemands& demands, const Target& target) {
  Arbiter arbiter{.mtu = target.mtu};
  for (const VirtualLane lane : demands.high) arbiter.high.push_back({lane, kOnePacketWeight});
  if (!demands.high.empty()) arbiter.high_limit = kCompiledHighLimit;
  if (!demands.shares.empty()) {
    arbiter.low = fit_weights(demands.shares, target.arbitration_entries, target.mtu);
  }
  return arbiter;
}

}  // namespace

Compiled compile(const Policy& policy, const Target& target) {
  const std::vector<VirtualLane> lanes =
      assign_lanes(policy, std::min(lanes_needed(policy), target.data_vls));
  Compiled compiled;
  if (policy.classes.size() > target.data_vls) {
    compiled.lack_of_lanes = lack_of_lanes(policy, target);
  } else {
    compiled.lack_of_lanes = lack_of_entries(policy, target);
  }
  compiled.sl_to_vl.fill(lanes.at(&policy.default_class() - policy.classes.data()));
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    compiled.sl_to_vl.at(number(policy.classes[i].sl)) = lanes[i];
  }
  const LaneDemands demands = demands_of(policy, lanes);
  compiled.arbiter = policy.fabric.high_table ? arbiter_with_high_table(demands, target)
                                              : arbiter_without_high_table(demands, target);
  return compiled;
}

}  // namespace ibwarden::qos
