#include <cmath>

#include "shape.hpp"

namespace ibwarden::audit {
namespace {

// The cables on one side of a switch.
struct Side {
  std::size_t cables = 0;
  double fastest = 0;
  double total = 0;
  bool rated = true;

  void add(LinkRate rate) {
    ++cables;
    fastest = std::max(fastest, rate.bits_per_second());
    total += rate.bits_per_second();
    rated = rated && rate.known();
  }
};

struct Balance {
  NodeId id{};
  Side down;
  Side up;

  // A slow uplink has its own finding, so here it counts at the rate of the fastest uplink.
  double ratio() const {
    const auto uplinks = static_cast<double>(up.cables);
    return down.rated && up.rated ? down.total / (up.fastest * uplinks)
                                  : static_cast<double>(down.cables) / uplinks;
  }
};

Balance balance_of(const Shape& shape, NodeId id) {
  Balance balance{id};
  for (const PortRef port : shape.fabric.ports_of(id)) {
    const auto peer = shape.fabric.port(port).peer;
    if (!peer || shape.fabric.node(peer->node).is_aggregation_node()) continue;
    const unsigned tier = shape.tiers.of(peer->node);
    if (tier == shape.tiers.of(id)) continue;
    (tier < shape.tiers.of(id) ? balance.down : balance.up).add(shape.fabric.link_at(port).rate);
  }
  return balance;
}

std::string ratio_words(double ratio) { return fmt::format("{:g}:1", std::round(ratio * 10) / 10); }

// Returns the worst ratio of the switches that can be judged.
std::optional<double> check_tier(const Shape& shape, unsigned tier,
                                 const std::vector<NodeId>& switches, Report& report) {
  // One or two more hosts than uplinks are not worth reporting.
  constexpr double kNoticeable = 1.15;
  std::optional<double> worst;
  std::vector<Balance> over;
  for (const NodeId id : switches) {
    const Balance balance = balance_of(shape, id);
    if (balance.up.cables == 0 || !shape.sight.sees_all_of(id)) continue;
    worst = std::max(worst.value_or(0), balance.ratio());
    if (balance.ratio() > kNoticeable && !shape.explained[number(id)]) over.push_back(balance);
  }
  if (over.empty()) return worst;
  std::ranges::stable_sort(over, std::greater(), &Balance::ratio);
  Places places;
  for (const Balance& each : over) {
    places.emplace_back(
        noted_place(shape.fabric, each.id,
                    fmt::format("{}, with {} down and {} up", ratio_words(each.ratio()),
                                text::counted(each.down.cables, "link"), each.up.cables)));
  }
  const std::string most = ratio_words(over.front().ratio());
  report.add(rules::topology_oversubscribed, std::move(places),
             fmt::format("{} of {} {} oversubscribed {}{}", text::with_commas(over.size()),
                         text::counted(switches.size(), tier_name(tier) + " switch"),
                         over.size() == 1 ? "is" : "are",
                         most == ratio_words(over.back().ratio()) ? "" : "up to ", most));
  return worst;
}

}  // namespace

void check_bandwidth(const Shape& shape, Report& report) {
  std::map<unsigned, std::vector<NodeId>> by_tier;
  for (const NodeId id : shape.fabric.ids()) {
    if (shape.fabric.node(id).is_switch()) by_tier[shape.tiers.of(id)].push_back(id);
  }
  text::Json::Array details;
  std::vector<std::string> counts;
  for (const auto& [tier, switches] : by_tier) {
    details.emplace_back(
        text::Json::Object{{"tier", tier},
                           {"name", tier_name(tier)},
                           {"switches", switches.size()},
                           {"oversubscription", check_tier(shape, tier, switches, report)}});
    counts.push_back(fmt::format("{} {}", text::with_commas(switches.size()), tier_name(tier)));
  }
  report.details.emplace_back("tiers", std::move(details));
  constexpr std::size_t kDeepestTree = 5;
  if (counts.size() > 1 && counts.size() <= kDeepestTree) {
    report.headlines.push_back(fmt::format("A tree of {} switches", text::listed(counts)));
  }
}

}  // namespace ibwarden::audit
