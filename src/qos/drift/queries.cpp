#include "queries.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/master.hpp"

namespace ibwarden::qos::drift {
namespace {

using opensm::MatchRule;
using opensm::PathModel;

constexpr std::size_t kMostValues = 16;  // of one condition of one rule
constexpr std::size_t kMostEnds = 24;

std::vector<std::uint64_t> range_ends(const opensm::Ranges& ranges, std::uint64_t most) {
  std::set<std::uint64_t> values;
  for (const auto& [first, last] : ranges) {
    if (first > most || values.size() >= kMostValues) break;
    values.insert({first, std::min(last, most)});
  }
  return {values.begin(), values.end()};
}

// Hosts in these groups, two for each way in which the rules and partitions can tell hosts apart.
std::vector<PortRef> sample_ends(const AskableHosts& hosts, const std::vector<std::size_t>& groups,
                                 std::optional<std::uint16_t> pkey) {
  const PathModel& model = hosts.model();
  const opensm::Memberships& members = model.members();
  const auto* partition =
      model.config().partitions.find(opensm::base_pkey(pkey.value_or(kDefaultPartition)));
  const std::size_t group_count = model.policy() != nullptr ? model.policy()->groups.size() : 0;
  std::map<std::vector<bool>, unsigned> seen;
  std::vector<PortRef> ends;
  for (const PortRef port : hosts.in_groups(groups)) {
    const auto full = partition != nullptr ? members.in_partition(*partition, port) : std::nullopt;
    std::vector<bool> signature{full.has_value(), full == true};
    for (std::size_t i = 0; i < group_count; ++i) signature.push_back(members.in_group(i, port));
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

std::size_t room_for_queries(Breadth breadth, std::size_t hosts) {
  return breadth == Breadth::full ? 1'000'000 : std::max<std::size_t>(hosts + hosts / 2, 4000);
}

}  // namespace

AskableHosts::AskableHosts(const Intent& intent, const Snapshot& snapshot)
    : model_(intent.config, snapshot.fabric, master_of(snapshot), snapshot.origin.local_port) {
  const Fabric& fabric = snapshot.fabric;
  for (const PortRef port : model_.members().endpoints()) {
    const bool is_up = is_unicast(fabric.lid(port)) && fabric.port(port).state == PortState::active;
    if (!is_host_adapter(fabric.node(port.node)) || !is_up || is_further_plane(fabric, port)) {
      continue;
    }
    if (model_.is_visible(port)) {
      all_.push_back(port);
    } else {
      ++hidden_;
    }
  }
  std::ranges::sort(all_, {}, [&](PortRef port) { return fabric.port(port).peer; });
}

std::vector<PortRef> AskableHosts::in_groups(const std::vector<std::size_t>& groups) const {
  std::vector<PortRef> ports = all_;
  std::erase_if(ports, [&](PortRef port) {
    const auto holds_it = [&](std::size_t group) { return model_.members().in_group(group, port); };
    return !groups.empty() && std::ranges::none_of(groups, holds_it);
  });
  return ports;
}

// A condition that the rule lacks is left out, except that each query is also tried with a P_Key,
// as RDMA-CM sends it.
std::vector<PathQuery> query_shapes(const opensm::Config& config, const MatchRule& rule) {
  std::vector<std::optional<std::uint16_t>> pkeys;
  if (rule.pkeys.empty()) pkeys.emplace_back();
  const bool is_default = rule.where.line == 0;
  for (const opensm::Partition& partition : config.partitions.all) {
    const bool wanted = rule.pkeys.empty() ? is_default || partition.pkey == kDefaultPartition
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

std::vector<PathQuery> witnesses(const AskableHosts& hosts, const MatchRule* rule) {
  const PathModel& model = hosts.model();
  const MatchRule no_conditions;
  const MatchRule& conditions = rule != nullptr ? *rule : no_conditions;
  std::map<std::optional<std::uint16_t>, std::pair<std::vector<PortRef>, std::vector<PortRef>>>
      ends;
  std::vector<PathQuery> found;
  for (const PathQuery& shape : query_shapes(model.config(), conditions)) {
    auto [entry, is_new] = ends.try_emplace(shape.pkey);
    auto& [sources, destinations] = entry->second;
    if (is_new) {
      sources = sample_ends(hosts, conditions.sources, shape.pkey);
      destinations = sample_ends(hosts, conditions.destinations, shape.pkey);
    }
    if (const auto query = best_witness(model, rule, shape, sources, destinations)) {
      found.push_back(*query);
    }
  }
  return found;
}

std::vector<PathQuery> path_queries(const Intent& written, const Snapshot& snapshot,
                                    Breadth breadth) {
  // If the file omits `qos`, only the SA can tell whether it is on, and the SA is asked after these
  // queries are chosen. So assume that it is on.
  Intent intent = written;
  if (intent.config.options.find("qos") == nullptr) opensm::turn_qos_on(intent.config);
  const AskableHosts hosts(intent, snapshot);
  std::set<PathQuery> queries;
  const auto add = [&](const std::vector<PathQuery>& more) {
    queries.insert(more.begin(), more.end());
  };
  add(witnesses(hosts, nullptr));
  if (const opensm::PolicyFile* policy = hosts.model().policy()) {
    for (const MatchRule& rule : policy->rules) add(witnesses(hosts, &rule));
  }
  if (breadth == Breadth::rules) return {queries.begin(), queries.end()};
  const std::size_t room = room_for_queries(breadth, hosts.all().size());
  for (const Topic& topic : survey_topics(intent, hosts)) {
    if (topic.need == Topic::Need::in_full && breadth != Breadth::full) break;
    std::vector<PathQuery> more = topic.queries();
    std::erase_if(more, [&](const PathQuery& query) { return queries.contains(query); });
    if (topic.need != Topic::Need::always && queries.size() + more.size() > room) break;
    add(more);
  }
  return {queries.begin(), queries.end()};
}

}  // namespace ibwarden::qos::drift
