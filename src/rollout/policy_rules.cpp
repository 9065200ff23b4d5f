#include "policy_rules.hpp"

#include <fmt/format.h>

#include <set>
#include <tuple>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

std::string ranges_text(const opensm::Ranges& ranges) {
  std::vector<std::string> parts;
  for (const auto& [first, last] : ranges) {
    parts.push_back(first == last ? fmt::format("{:#x}", first)
                                  : fmt::format("{:#x}-{:#x}", first, last));
  }
  return text::join(parts, ",");
}

auto terms_of(const opensm::Level& level) {
  return std::tuple(level.sl, level.pkeys, level.mtu_limit, level.rate_limit, level.packet_life);
}

// All that any of the groups lists.
auto members_of(const opensm::PolicyFile& file, const std::vector<std::size_t>& groups) {
  opensm::Ranges guids;
  opensm::Ranges pkeys;
  std::set<std::pair<std::string, std::uint32_t>> names;
  std::set<std::string> partitions;
  std::set<NodeType> types;
  bool manager = false;
  for (const std::size_t index : groups) {
    const opensm::PortGroup& group = file.groups[index];
    guids.insert(guids.end(), group.guids.begin(), group.guids.end());
    pkeys.insert(pkeys.end(), group.pkeys.begin(), group.pkeys.end());
    for (const opensm::PortName& name : group.port_names) names.emplace(name.node, name.port);
    partitions.insert(group.partitions.begin(), group.partitions.end());
    types.insert(group.node_types.begin(), group.node_types.end());
    manager = manager || group.manager;
  }
  return std::tuple(groups.empty(), opensm::merged(guids), opensm::merged(pkeys), names, partitions,
                    types, manager);
}

auto meaning_of(const opensm::PolicyFile& file, const opensm::MatchRule& rule) {
  return std::tuple(rule.service_ids, rule.pkeys, rule.qos_classes, terms_of(rule.level),
                    members_of(file, rule.sources), members_of(file, rule.destinations));
}

}  // namespace

std::vector<std::string> rule_lines(const opensm::PolicyFile* policy) {
  if (policy == nullptr) return {};
  std::vector<std::string> lines;
  for (const opensm::MatchRule& rule : policy->rules) {
    std::vector<std::string> terms;
    if (!rule.service_ids.empty()) terms.push_back("service id " + ranges_text(rule.service_ids));
    if (!rule.pkeys.empty()) terms.push_back("P_Key " + ranges_text(rule.pkeys));
    if (!rule.qos_classes.empty()) terms.push_back("QoS class " + ranges_text(rule.qos_classes));
    for (const auto group : rule.sources) terms.push_back("from " + policy->groups[group].name);
    for (const auto group : rule.destinations) terms.push_back("to " + policy->groups[group].name);
    lines.push_back(fmt::format("SL{} for {}", rule.level.sl,
                                terms.empty() ? "every path" : text::join(terms, ", ")));
  }
  lines.push_back(fmt::format("SL{} by default", policy->default_level.sl));
  return lines;
}

std::optional<std::size_t> first_differing_rule(const opensm::PolicyFile& a,
                                                const opensm::PolicyFile& b) {
  const std::size_t common = std::min(a.rules.size(), b.rules.size());
  for (std::size_t i = 0; i < common; ++i) {
    if (meaning_of(a, a.rules[i]) != meaning_of(b, b.rules[i])) return i;
  }
  const bool end_alike =
      a.rules.size() == b.rules.size() && terms_of(a.default_level) == terms_of(b.default_level);
  return end_alike ? std::nullopt : std::optional(common);
}

}  // namespace ibwarden::rollout
