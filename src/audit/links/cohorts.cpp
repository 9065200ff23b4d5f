#include "cohorts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/tiers.hpp"

namespace ibwarden::audit {
namespace {

// If two rates have the same bandwidth, the rate with faster lanes wins, because it shows that the
// device supports that speed.
LinkRate better(LinkRate a, LinkRate b) {
  return std::pair(a.bits_per_second(), a.speed) < std::pair(b.bits_per_second(), b.speed) ? b : a;
}

// The description of a managed switch ends with its model: "MF0;leaf3:MQM8700/U1".
std::string kind_name(const Node& node) {
  if (node.device_id != 0) return fmt::format("{} {}", node.type, node.device_id);
  const std::size_t colon = node.description.rfind(':');
  if (node.description.starts_with("MF0;") && colon != std::string::npos) {
    return node.description.substr(colon, node.description.find('/', colon) - colon);
  }
  return fmt::format("{} named {}", node.type, family_of(node));
}

// A switch's cable to itself, and the link to its aggregation node, cannot be compared with other
// links.
bool joins_two_devices(const Fabric& fabric, const Link& link) {
  return link.a.node != link.b.node && !fabric.node(link.a.node).is_aggregation_node() &&
         !fabric.node(link.b.node).is_aggregation_node();
}

class DeviceKinds {
 public:
  DeviceKinds(const Fabric& fabric, const std::vector<Link>& links) : fabric_(fabric) {
    for (const Node& node : fabric.nodes()) {
      Kind& kind = *of_node_.emplace_back(&kinds_[kind_name(node)]);
      if (node.is_switch() || kind.has_several_hosts) continue;
      const std::string host = has_own_name(node) ? host_name(node) : to_string(node.guid);
      kind.has_several_hosts = !kind.host.empty() && kind.host != host;
      kind.host = host;
    }
    for (const Link& link : links) {
      if (!joins_two_devices(fabric, link)) continue;
      for (const PortRef end : {link.a, link.b}) at(end).best = better(at(end).best, link.rate);
    }
    for (const auto& [name, kind] : kinds_) {
      if (kind.has_several_hosts) established_.emplace(kind.best.width, kind.best.speed);
    }
  }

  void describe(PlacedLink& placed) const {
    const Link& link = placed.link;
    if (!joins_two_devices(fabric_, link)) return;
    const LinkRate a = at(link.a).best;
    const LinkRate b = at(link.b).best;
    placed.proven = {std::min(a.width, b.width), std::min(a.speed, b.speed)};
    placed.fastest_end = std::max(a.speed, b.speed);
    placed.is_lone_host = !fabric_.node(link.b.node).is_switch() && !at(link.b).has_several_hosts &&
                          !established_.contains({link.rate.width, link.rate.speed});
  }

 private:
  struct Kind {
    LinkRate best;
    std::string host;
    bool has_several_hosts = false;
  };

  Kind& at(PortRef end) const { return *of_node_[number(end.node)]; }

  const Fabric& fabric_;
  std::unordered_map<std::string, Kind> kinds_;
  std::vector<Kind*> of_node_;
  std::set<std::pair<Width, Speed>> established_;
};

void add_to_cohort(Cohort& cohort, LinkRate rate) {
  auto entry = std::ranges::find(cohort.rates, rate, &std::pair<LinkRate, std::size_t>::first);
  if (entry == cohort.rates.end()) entry = cohort.rates.emplace(entry, rate, 0);
  ++entry->second;
  ++cohort.size;
  cohort.fastest = better(cohort.fastest, rate);
}

}  // namespace

std::size_t Cohort::count_at(LinkRate rate) const {
  const auto entry = std::ranges::find(rates, rate, &std::pair<LinkRate, std::size_t>::first);
  return entry == rates.end() ? 0 : entry->second;
}

PlacedLinks place_links(const Fabric& fabric) {
  struct Role {
    unsigned tier;
    std::uint16_t model;
    bool is_aggregation_node;

    auto operator<=>(const Role&) const = default;
  };
  const Tiers tiers(fabric);
  const auto role_of = [&](PortRef end) {
    const Node& node = fabric.node(end.node);
    return Role{tiers.of(end.node), node.device_id, node.is_aggregation_node()};
  };
  const std::vector<Link> links = fabric.links();
  const DeviceKinds kinds(fabric, links);
  std::map<std::tuple<Role, Role, std::optional<PortRef>>, std::size_t> cohorts;
  PlacedLinks all;
  for (Link link : links) {
    if (link.rate.width == Width::unknown) continue;
    const Role low = std::min(role_of(link.a), role_of(link.b));
    const Role high = std::max(role_of(link.a), role_of(link.b));
    if (low.tier > 0 && role_of(link.a) != low) std::swap(link.a, link.b);
    const auto loop = link.a.node == link.b.node ? std::optional(link.a) : std::nullopt;
    const auto [cohort, is_new] = cohorts.try_emplace({low, high, loop}, cohorts.size());
    if (is_new) {
      all.cohorts.push_back(
          {tier_name(low.tier) + "-" + tier_name(high.tier), low.model != 0 && high.model != 0});
    }
    add_to_cohort(all.cohorts[cohort->second], link.rate);
    kinds.describe(all.links.emplace_back(PlacedLink{link, cohort->second}));
  }
  return all;
}

}  // namespace ibwarden::audit
