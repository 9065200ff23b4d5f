#include "cohorts.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "ibwarden/fabric/tiers.hpp"

namespace ibwarden::audit {
namespace {

class RateTally {
 public:
  explicit RateTally(std::size_t id) : cohort_{.id = id} {}

  void add(LinkRate rate) {
    auto entry = std::ranges::find(counts_, rate, &Count::first);
    if (entry == counts_.end()) entry = counts_.emplace(entry, rate, 0);
    ++entry->second;
    ++cohort_.size;
    if (std::pair(entry->second, rate.bits_per_second()) >
        std::pair(cohort_.at_usual, cohort_.usual.bits_per_second())) {
      cohort_.usual = rate;
      cohort_.at_usual = entry->second;
    }
    if (cohort_.size == 1 || rate.bits_per_second() > cohort_.fastest.bits_per_second()) {
      cohort_.fastest = rate;
    }
    if (rate == cohort_.fastest) cohort_.at_fastest = entry->second;
  }

  const Cohort& cohort() const { return cohort_; }

 private:
  using Count = std::pair<LinkRate, std::size_t>;

  std::vector<Count> counts_;
  Cohort cohort_;
};

std::string family_of(const Node& node) {
  if (node.is_switch()) return "";
  std::string name = node.name();
  const auto host_end = std::ranges::find(name, ' ');
  name.erase(std::remove_if(name.begin(), host_end, [](char c) { return c >= '0' && c <= '9'; }),
             host_end);
  return name;
}

}  // namespace

std::vector<PlacedLink> links_with_cohorts(const Fabric& fabric) {
  const Tiers tiers(fabric);
  const auto kind_of = [&](NodeId id) {
    const Node& node = fabric.node(id);
    return std::tuple(tiers.of(id), node.device_id, node.is_aggregation_node(), id);
  };
  std::unordered_map<std::string, RateTally> tallies;
  const auto tally_of = [&](const std::string& key) -> RateTally& {
    return tallies.try_emplace(key, tallies.size()).first->second;
  };
  std::vector<std::pair<const RateTally*, const RateTally*>> tallies_of_link;
  std::vector<PlacedLink> placed;
  for (Link link : fabric.links()) {
    if (!link.rate.known()) continue;
    const auto [low_tier, low_device, inside, low] =
        std::min(kind_of(link.a.node), kind_of(link.b.node));
    const auto [high_tier, high_device, unused, high] =
        std::max(kind_of(link.a.node), kind_of(link.b.node));
    if (low_tier > 0 && link.a.node != low) std::swap(link.a, link.b);
    // A switch's cable to itself carries nothing, and is like no other.
    const std::string key = low == high ? fmt::format("loop {}", placed.size())
                                        : fmt::format("{} {} {} {} {}", low_tier, low_device,
                                                      inside, high_tier, high_device);
    RateTally& wide = tally_of(key);
    RateTally& narrow = tally_of(key + " " + family_of(fabric.node(low)));
    wide.add(link.rate);
    narrow.add(link.rate);
    tallies_of_link.emplace_back(&wide, &narrow);
    placed.push_back({link, tier_name(low_tier) + "-" + tier_name(high_tier)});
  }
  std::set<std::tuple<const RateTally*, Width, Speed>> established;
  for (const auto& [wide, narrow] : tallies_of_link) {
    const Cohort& family = narrow->cohort();
    if (family.uniform()) established.emplace(wide, family.usual.width, family.usual.speed);
  }
  for (std::size_t i = 0; i < placed.size(); ++i) {
    const LinkRate rate = placed[i].link.rate;
    placed[i].rate_is_established =
        established.contains({tallies_of_link[i].first, rate.width, rate.speed});
    placed[i].wide = tallies_of_link[i].first->cohort();
    placed[i].narrow = tallies_of_link[i].second->cohort();
  }
  return placed;
}

}  // namespace ibwarden::audit
