#include "queries.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/fabric/master.hpp"
#include "ibwarden/qos/drift.hpp"

namespace ibwarden::qos::drift {
namespace {

using opensm::MatchRule;
using opensm::PathModel;

constexpr std::size_t kMostValues = 16;  // of one condition of one rule
constexpr std::size_t kMostEnds = 24;
constexpr std::uint16_t kFullMember = 0x8000;

std::vector<std::uint64_t> range_ends(const opensm::Ranges& ranges, std::uint64_t most) {
  std::set<std::uint64_t> values;
  for (const auto& [first, last] : ranges) {
    if (first > most || values.size() >= kMostValues) break;
    values.insert({first, std::min(last, most)});
  }
  return {values.begin(), values.end()};
}

// The queries to try, with no ports yet. A condition that the rule lacks is left out, except that
// each query is also tried with a P_Key, as RDMA-CM sends it.
std::vector<PathQuery> query_shapes(const opensm::Config& config, const MatchRule& rule) {
  std::vector<std::optional<std::uint16_t>> pkeys;
  if (rule.pkeys.empty()) pkeys.emplace_back();
  const bool is_default = rule.where.line == 0;
  for (const opensm::Partition& partition : config.partitions.all) {
    const bool wanted = rule.pkeys.empty() ? is_default || partition.pkey == opensm::kDefaultPkey
                                           : opensm::contains(rule.pkeys, partition.pkey);
    if (wanted && pkeys.size() <= kMostValues) pkeys.emplace_back(partition.pkey | kFullMember);
  }
  const auto services = range_ends(rule.service_ids, UINT64_MAX);
  const auto classes = range_ends(rule.qos_classes, 0xfff);
  if (classes.empty() != rule.qos_classes.empty()) return {};
  std::vector<PathQuery> shapes;
  for (std::size_t i = 0; i < std::max({services.size(), classes.size(), std::size_t{1}}); ++i) {
    for (const auto pkey : pkeys) {
      PathQuery shape{.pkey = pkey};
      if (!services.empty()) shape.service_id = services[i % services.size()];
      if (!classes.empty())
        shape.qos_class = static_cast<std::uint16_t>(classes[i % classes.size()]);
      shapes.push_back(shape);
    }
  }
  return shapes;
}

// Hosts in these groups, two for each way in which the rules and partitions can tell hosts apart.
std::vector<PortRef> sample_ends(const PathModel& model, const opensm::Config& config,
                                 const Fabric& fabric, const std::vector<std::size_t>& groups,
                                 std::optional<std::uint16_t> pkey) {
  const opensm::Partition* partition = config.partitions.find(pkey.value_or(opensm::kDefaultPkey));
  const std::size_t group_count = model.policy() != nullptr ? model.policy()->groups.size() : 0;
  std::map<std::vector<bool>, unsigned> seen;
  std::vector<PortRef> ends;
  for (const PortRef port : model.endpoints()) {
    const Node& node = fabric.node(port.node);
    const auto is_in = [&](std::size_t group) { return model.in_group(group, port); };
    if (node.type != NodeType::adapter || node.is_aggregation_node() || fabric.lid(port) == Lid{} ||
        fabric.port(port).state != PortState::active || !model.is_visible(port) ||
        (!groups.empty() && std::ranges::none_of(groups, is_in))) {
      continue;
    }
    const auto member = partition != nullptr ? model.membership(*partition, port) : std::nullopt;
    std::vector<bool> signature{member.has_value(), member == true};
    for (std::size_t group = 0; group < group_count; ++group) signature.push_back(is_in(group));
    if (++seen[signature] <= 2) ends.push_back(port);
    if (ends.size() == kMostEnds) break;
  }
  return ends;
}

// Two different ports with a path between them are best, and a path that is refused is worst.
std::optional<PathQuery> best_witness(const PathModel& model, const MatchRule* rule,
                                      PathQuery query, const std::vector<PortRef>& sources,
                                      const std::vector<PortRef>& destinations) {
  std::optional<PathQuery> best;
  int best_merit = -1;
  for (const PortRef source : sources) {
    for (const PortRef destination : destinations) {
      query.source = source;
      query.destination = destination;
      const opensm::PathPrediction path = model.predict(query);
      const int merit = (path.sl ? 2 : 0) + (source != destination ? 1 : 0);
      if (path.rule != rule || !path.certain || merit <= best_merit) continue;
      if (merit == 3) return query;
      best = query;
      best_merit = merit;
    }
  }
  return best;
}

}  // namespace

std::vector<PathQuery> witnesses(const PathModel& model, const opensm::Config& config,
                                 const Fabric& fabric, const MatchRule* rule) {
  const MatchRule no_conditions;
  const MatchRule& conditions = rule != nullptr ? *rule : no_conditions;
  std::map<std::optional<std::uint16_t>, std::pair<std::vector<PortRef>, std::vector<PortRef>>>
      ends;
  std::vector<PathQuery> found;
  for (const PathQuery& shape : query_shapes(config, conditions)) {
    auto [entry, is_new] = ends.try_emplace(shape.pkey);
    auto& [sources, destinations] = entry->second;
    if (is_new) {
      sources = sample_ends(model, config, fabric, conditions.sources, shape.pkey);
      destinations = sample_ends(model, config, fabric, conditions.destinations, shape.pkey);
    }
    if (const auto query = best_witness(model, rule, shape, sources, destinations)) {
      found.push_back(*query);
    }
  }
  return found;
}

std::vector<PathQuery> path_queries(const Intent& intent, const Snapshot& snapshot) {
  const PathModel model(intent.config, snapshot.fabric, master_of(snapshot),
                        snapshot.origin.local_port);
  std::set<PathQuery> queries;
  const auto add = [&](const MatchRule* rule) {
    const auto more = witnesses(model, intent.config, snapshot.fabric, rule);
    queries.insert(more.begin(), more.end());
  };
  add(nullptr);
  if (model.policy() != nullptr) {
    for (const MatchRule& rule : model.policy()->rules) add(&rule);
  }
  return {queries.begin(), queries.end()};
}

}  // namespace ibwarden::qos::drift
