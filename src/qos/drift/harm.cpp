#include "harm.hpp"

#include <algorithm>
#include <map>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

struct Standing {
  VirtualLane lane{};
  bool high = false;
  bool starved = false;
  Span share;  // of what the high-priority lanes leave
  std::vector<std::string> lane_mates;
};

std::vector<Standing> standings(const std::vector<NamedClass>& classes, const Treatment& port) {
  const Lanes high = lanes_of(port.arbiter.high);
  const Lanes weighted = high | lanes_of(port.arbiter.low);
  const bool arbitrates = !port.arbiter.high.empty() || !port.arbiter.low.empty();
  const auto lane_of = [&](const NamedClass& each) { return port.lanes.at(number(each.sl)); };
  Lanes busy;
  for (const NamedClass& each : classes) busy.set(number(lane_of(each)));
  const auto lane_shares = shares(port.arbiter, busy & weighted & ~high);
  std::vector<Standing> all;
  for (const NamedClass& each : classes) {
    const unsigned lane = number(lane_of(each));
    Standing standing{lane_of(each), high[lane], arbitrates && !weighted[lane],
                      lane_shares.at(lane)};
    for (const NamedClass& other : classes) {
      if (&other != &each && lane_of(other) == standing.lane) {
        standing.lane_mates.push_back(other.name);
      }
    }
    all.push_back(std::move(standing));
  }
  return all;
}

std::string loss_between(const Standing& wanted, const Standing& found) {
  if (wanted.lane == kManagementLane || wanted.starved) return "";
  if (found.lane == kManagementLane) return "is dropped, on VL15";
  if (found.starved) return fmt::format("stops, since {} has no weight", found.lane);
  const bool crowded = std::ranges::any_of(found.lane_mates, [&](const std::string& mate) {
    return std::ranges::count(wanted.lane_mates, mate) == 0;
  });
  if (crowded) {
    return fmt::format("loses its {}, and shares {} with {}",
                       wanted.high ? "priority" : "guaranteed " + as_percent(wanted.share),
                       found.lane, text::listed(found.lane_mates));
  }
  if (found.high) return "";
  if (wanted.high) return "loses its priority";
  if (found.share.least >= wanted.share.least - 0.01) return "";
  return fmt::format("falls from {} to {} of a busy link", as_percent(wanted.share),
                     as_percent(found.share));
}

}  // namespace

std::vector<Harm> harm_done(const std::vector<NamedClass>& classes, const Treatment& wanted,
                            const Treatment& found) {
  const std::vector<Standing> before = standings(classes, wanted);
  const std::vector<Standing> after = standings(classes, found);
  std::multimap<double, Harm, std::greater<>> by_stake;
  for (std::size_t i = 0; i < classes.size(); ++i) {
    std::string loss = loss_between(before[i], after[i]);
    if (loss.empty()) continue;
    by_stake.emplace(before[i].share.most, Harm{classes[i].name, std::move(loss)});
  }
  std::vector<Harm> harms;
  harms.reserve(by_stake.size());
  for (auto& [stake, harm] : by_stake) harms.push_back(std::move(harm));
  return harms;
}

}  // namespace ibwarden::qos::drift
