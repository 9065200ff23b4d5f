#include <algorithm>
#include <numeric>
#include <set>

#include "policy/services.hpp"
#include "queries.hpp"

namespace ibwarden::qos::drift {
namespace {

using Ports = std::vector<PortRef>;
using Queries = std::vector<PathQuery>;
using End = PortRef PathQuery::*;

void append(Queries& queries, const Queries& more) {
  queries.insert(queries.end(), more.begin(), more.end());
}

PathQuery between(const PathQuery& ends, PathQuery shape) {
  shape.source = ends.source;
  shape.destination = ends.destination;
  return shape;
}

// Pairs hosts so that each is asked about once as a source and once as a destination.
class Pairing {
 public:
  // Round 0 pairs neighbours, whose path crosses no cable between switches. Every other round has
  // its own order. If `rule` is given, partners are sought that no earlier rule would take.
  Pairing(const AskableHosts& hosts, std::size_t round, const opensm::MatchRule* rule = nullptr)
      : model_(hosts.model()), round_(round), rule_(rule) {}

  // One query for each of `ports`, as that end of it.
  Queries each_of(const Ports& ports, End end, PathQuery shape, const Ports& partners) const {
    Queries queries;
    const End other = end == &PathQuery::source ? &PathQuery::destination : &PathQuery::source;
    for (std::size_t i = 0; i < ports.size() && !partners.empty(); ++i) {
      shape.*end = ports[i];
      queries.push_back(with_partner(shape, other, partners, i));
    }
    return queries;
  }

  Queries cover(const PathQuery& shape, const Ports& sources, Ports destinations) const {
    Queries queries = each_of(sources, &PathQuery::source, shape, destinations);
    std::set<PortRef> reached;
    for (const PathQuery& query : queries) reached.insert(query.destination);
    std::erase_if(destinations, [&](PortRef port) { return reached.contains(port); });
    append(queries, each_of(destinations, &PathQuery::destination, shape, sources));
    return queries;
  }

 private:
  // A refused path shows nothing of the rules, and a port's path to itself little.
  int merit_of(const PathQuery& query) const {
    const opensm::PathPrediction path = model_.predict(query);
    const bool is_shadowed = rule_ != nullptr && path.rule != nullptr && path.rule < rule_;
    return (path.sl ? 4 : 0) + (is_shadowed ? 0 : 2) + (query.source != query.destination ? 1 : 0);
  }

  std::size_t first_choice(std::size_t index, std::size_t count) const {
    if (round_ == 0) return index + 1;
    std::size_t stride = count * 618 / 1000 + 7 * round_;
    while (std::gcd(stride, count) != 1) ++stride;
    return index * stride + round_;
  }

  PathQuery with_partner(PathQuery query, End end, const Ports& partners, std::size_t index) const {
    constexpr int kBestMerit = 7;
    constexpr std::size_t kMostTries = 24;
    PathQuery best = query;
    int best_merit = -1;
    const auto is_good = [&](PortRef partner) {
      query.*end = partner;
      const int merit = merit_of(query);
      if (merit > best_merit) best = query;
      best_merit = std::max(merit, best_merit);
      return merit == kBestMerit;
    };
    const std::size_t count = partners.size();
    const std::size_t first = first_choice(index, count);
    for (std::size_t step = 0; step < std::min(count, kMostTries); ++step) {
      const std::size_t offset = step < kMostTries / 3 ? step : step * (count / kMostTries + 1);
      if (is_good(partners[(first + offset) % count])) return best;
    }
    // Limited members have paths only to the few full ones, of which the asker is usually one.
    const auto asker = model_.asker();
    if (asker && std::ranges::find(partners, *asker) != partners.end()) is_good(*asker);
    return best;
  }

  const opensm::PathModel& model_;
  std::size_t round_;
  const opensm::MatchRule* rule_;
};

class TopicList {
 public:
  TopicList(const Intent& intent, const AskableHosts& hosts) : intent_(intent), hosts_(hosts) {}

  std::vector<Topic> topics() && {
    const Queries services = service_shapes();
    add_every_host();
    add_values("the known services", Need::always, services.size(),
               [services](unsigned index) { return services[index]; });
    for (const opensm::MatchRule* rule : rules_with_groups()) add_groups(*rule, Need::always);
    add_values("the QoS classes that RDMA-CM sends", Need::if_there_is_room, 256, with_class);
    for (const opensm::MatchRule* rule : rules_with_groups())
      add_groups(*rule, Need::if_there_is_room);
    add_partitions();
    add_for_every_host({});
    for (const PathQuery& shape : services) add_for_every_host(shape);
    add_pairs();
    add_values("every RDMA-CM port", Need::in_full, 0x10000, with_port);
    add_values("every QoS class", Need::in_full, 0x1000, with_class);
    return std::move(topics_);
  }

 private:
  using Need = Topic::Need;

  static PathQuery with_port(unsigned port) {
    return {.service_id = kRdmaCmServiceIds + port, .pkey = number(kDefaultKey)};
  }

  static PathQuery with_class(unsigned value) {
    return {.qos_class = static_cast<std::uint16_t>(value)};
  }

  // IPoIB asks with a P_Key alone.
  static Queries service_shapes() {
    Queries shapes = {{.pkey = number(kDefaultKey)}};
    for (const KnownService& service : kKnownServices) shapes.push_back(with_port(service.port));
    return shapes;
  }

  // Hosts take turns to name a known service, where the files say that it makes no difference. So
  // one query shows a rule for the host, and one for its service.
  void add_every_host() {
    const auto make = [&hosts = hosts_] {
      const Queries services = service_shapes();
      Queries queries = Pairing(hosts, 0).cover({}, hosts.all(), hosts.all());
      for (std::size_t i = 0; i < queries.size(); ++i) {
        const PathQuery named = between(queries[i], services[i % services.size()]);
        const opensm::PathPrediction path = hosts.model().predict(named);
        if (path.sl && path.rule == hosts.model().predict(queries[i]).rule) queries[i] = named;
      }
      return queries;
    };
    topics_.push_back({"a path from and to every host", Need::always, make});
  }

  void add_for_every_host(const PathQuery& shape) {
    const auto make = [&hosts = hosts_, round = topics_.size(), shape] {
      return Pairing(hosts, round).cover(shape, hosts.all(), hosts.all());
    };
    topics_.push_back({conditions_of(shape) + " for every host", Need::if_there_is_room, make});
  }

  // Each value once. Hosts take turns, and each asks for a path to its neighbour.
  void add_values(std::string what, Need need, unsigned count,
                  std::function<PathQuery(unsigned)> shape_of) {
    const auto make = [&hosts = hosts_, count, shape_of = std::move(shape_of)] {
      const Queries pairs = Pairing(hosts, 0).cover(shape_of(0), hosts.all(), hosts.all());
      Queries queries;
      for (unsigned value = 0; value < count && !pairs.empty(); ++value) {
        queries.push_back(between(pairs[value % pairs.size()], shape_of(value)));
      }
      return queries;
    };
    topics_.push_back({std::move(what), need, make});
  }

  std::vector<const opensm::MatchRule*> rules_with_groups() const {
    std::vector<const opensm::MatchRule*> rules;
    const opensm::PolicyFile* policy = hosts_.model().policy();
    if (policy == nullptr) return rules;
    for (const opensm::MatchRule& rule : policy->rules) {
      const bool has_groups = !rule.sources.empty() || !rule.destinations.empty();
      if (has_groups && !query_shapes(intent_.config, rule).empty()) rules.push_back(&rule);
    }
    return rules;
  }

  // OpenSM's copy of a group may lack a member. It may also have an extra member, and finding that
  // takes a query for every host.
  void add_groups(const opensm::MatchRule& rule, Need need) {
    const bool of_members = need == Need::always;
    const auto make = [&hosts = hosts_, &rule, of_members] {
      const PathQuery shape = query_shapes(hosts.model().config(), rule).front();
      const Ports sources = hosts.in_groups(rule.sources);
      const Ports destinations = hosts.in_groups(rule.destinations);
      const Pairing pairing(hosts, 0, &rule);
      Queries queries;
      if (!rule.sources.empty()) {
        queries = pairing.each_of(of_members ? sources : hosts.all(), &PathQuery::source, shape,
                                  destinations);
      }
      if (!rule.destinations.empty()) {
        append(queries, pairing.each_of(of_members ? destinations : hosts.all(),
                                        &PathQuery::destination, shape, sources));
      }
      return queries;
    };
    topics_.push_back({fmt::format("{} the groups of the rule at {}",
                                   of_members ? "the members of" : "the hosts outside",
                                   to_string(intent_.origin(rule.where))),
                       need, make});
  }

  // Hosts that are no members are asked about too, and must get no path.
  void add_partitions() {
    if (!intent_.knows_partitions) return;
    for (const opensm::Partition& partition : intent_.config.partitions.all) {
      if (partition.pkey == kDefaultPartition) continue;
      const auto make = [&hosts = hosts_, &partition] {
        Ports full = hosts.all();
        std::erase_if(full, [&](PortRef port) {
          return hosts.model().members().in_partition(partition, port) != true;
        });
        const PathQuery shape{.pkey = partition.pkey | kFullMember};
        return Pairing(hosts, 0).cover(shape, hosts.all(), full);
      };
      topics_.push_back({fmt::format("each host's paths in the partition {:#06x}", partition.pkey),
                         Need::if_there_is_room, make});
    }
  }

  // Only for small fabrics, since the number of pairs grows with the square of the hosts.
  void add_pairs() {
    constexpr std::size_t kMostUsually = 48;
    constexpr std::size_t kMostInFull = 256;
    const std::size_t count = hosts_.all().size();
    if (count > kMostInFull) return;
    const auto make = [&hosts = hosts_] {
      Queries queries;
      for (const PortRef source : hosts.all()) {
        for (const PortRef destination : hosts.all()) queries.push_back({source, destination});
      }
      return queries;
    };
    topics_.push_back({"a plain path of every pair of hosts",
                       count <= kMostUsually ? Need::if_there_is_room : Need::in_full, make});
  }

  const Intent& intent_;
  const AskableHosts& hosts_;
  std::vector<Topic> topics_;
};

}  // namespace

std::vector<Topic> survey_topics(const Intent& intent, const AskableHosts& hosts) {
  return TopicList(intent, hosts).topics();
}

}  // namespace ibwarden::qos::drift
