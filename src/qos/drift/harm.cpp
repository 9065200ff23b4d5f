#include "harm.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

struct Standing {
  VirtualLane lane{};
  bool high = false;
  bool starved = false;
  Span share;  // of what the high-priority lanes leave
  std::vector<std::string> lane_mates;
  bool has_priority_turns = false;  // and then its share is of the whole link
};

std::vector<Standing> standings(const std::vector<NamedClass>& classes, const Treatment& port) {
  const Lanes high = lanes_of(port.arbiter.high);
  const Lanes weighted = high | lanes_of(port.arbiter.low);
  const bool arbitrates = !port.arbiter.high.empty() || !port.arbiter.low.empty();
  const auto lane_of = [&](const NamedClass& each) { return port.lanes.at(number(each.sl)); };
  Lanes busy;
  for (const NamedClass& each : classes) busy.set(number(lane_of(each)));
  Lanes light;
  for (const NamedClass& each : classes) {
    if (each.has_priority_turns) light.set(number(lane_of(each)));
  }
  std::vector<Standing> all;
  for (const NamedClass& each : classes) {
    const unsigned lane = number(lane_of(each));
    const Lanes rivals = light[lane] ? busy : busy & ~light;
    Standing standing{lane_of(each), high[lane], arbitrates && !weighted[lane],
                      shares(port.arbiter, rivals & weighted & ~high).at(lane)};
    standing.has_priority_turns = each.has_priority_turns;
    for (const NamedClass& other : classes) {
      if (&other != &each && lane_of(other) == standing.lane) {
        standing.lane_mates.push_back(other.name);
      }
    }
    all.push_back(std::move(standing));
  }
  return all;
}

bool is_crowded(const Standing& wanted, const Standing& found) {
  return found.lane != kManagementLane && !found.starved &&
         std::ranges::any_of(found.lane_mates, [&](const std::string& mate) {
           return std::ranges::count(wanted.lane_mates, mate) == 0;
         });
}

std::string loss_between(const Standing& wanted, const Standing& found, bool with_shares) {
  if (wanted.lane == kManagementLane || wanted.starved) return "";
  if (found.lane == kManagementLane) return "is dropped, on VL15";
  if (found.starved) return fmt::format("stops, since {} has no weight", found.lane);
  if (wanted.high && (!found.high || is_crowded(wanted, found))) return "loses its priority";
  if (is_crowded(wanted, found)) {
    if (wanted.has_priority_turns) return "loses its priority";
    return with_shares ? "loses its guaranteed " + as_percent(wanted.share) : "loses its own lane";
  }
  if (found.high || found.share.least >= wanted.share.least - 0.01) return "";
  if (!with_shares) return "gets less of a busy link";
  return fmt::format("falls from {} to {} of a busy link", as_percent(wanted.share),
                     as_percent(found.share));
}

}  // namespace

Harm harm_done(const Intent& intent, const Treatment& wanted, const Treatment& found) {
  const std::vector<Standing> before = standings(intent.classes, wanted);
  const std::vector<Standing> after = standings(intent.classes, found);
  std::vector<std::size_t> by_stake(before.size());
  std::iota(by_stake.begin(), by_stake.end(), 0);
  std::ranges::stable_sort(by_stake, std::greater(), [&](std::size_t i) {
    return before[i].has_priority_turns ? 0 : before[i].share.most;
  });
  Harm harm;
  std::map<VirtualLane, std::size_t> crowds;
  for (const std::size_t i : by_stake) {
    const std::string loss = loss_between(before[i], after[i], intent.knows_all_classes);
    if (loss.empty()) continue;
    harm.victims.push_back(intent.classes[i].name);
    harm.clauses.push_back(intent.classes[i].name + " " + loss);
    if (is_crowded(before[i], after[i])) crowds[after[i].lane] = after[i].lane_mates.size() + 1;
  }
  for (const auto& [lane, count] : crowds) {
    harm.clauses.push_back(fmt::format("{} classes share {}", count, lane));
  }
  return harm;
}

std::vector<ShareBar> share_bars(const Intent& intent, const Treatment& wanted,
                                 const Treatment& found) {
  const std::vector<Standing> before = standings(intent.classes, wanted);
  const std::vector<Standing> after = standings(intent.classes, found);
  std::vector<ShareBar> bars;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i].high || before[i].has_priority_turns) continue;
    const Standing& now = after[i];
    const std::string loss = loss_between(before[i], now, false);
    // The arbiter does not tell apart the classes on one lane.
    const double least = now.lane_mates.empty() ? now.share.least : 0;
    ShareBar& bar = bars.emplace_back(
        ShareBar{fmt::format("{} ({})", intent.classes[i].name, intent.classes[i].sl), least,
                 now.high ? 1 : now.share.most, std::nullopt, !loss.empty(), loss});
    if (before[i].lane_mates.empty()) bar.expected = before[i].share.least;
    if (loss.empty() && !now.lane_mates.empty()) bar.note = "shares its lane";
    if (loss.empty() && now.high) bar.note = "has high priority";
  }
  return bars;
}

}  // namespace ibwarden::qos::drift
