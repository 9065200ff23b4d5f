#include <algorithm>
#include <numeric>
#include <set>

#include "policy/services.hpp"
#include "queries.hpp"

namespace ibwarden::qos::drift {
namespace {

using Ports = std::vector<PortRef>;
using Queries = std::vector<PathQuery>;

constexpr std::uint16_t kDefaultKey = opensm::kDefaultPkey | opensm::kFullMember;

// Pairs hosts so that each is asked about once as a source and once as a destination.
class Pairing {
 public:
  // Round 0 pairs neighbours, whose path crosses no cable between switches. Every other round has
  // its own order. If `rule` is given, partners are sought that no earlier rule would take.
  Pairing(const AskableHosts& hosts, std::size_t round, const opensm::MatchRule* rule = nullptr)
      : model_(hosts.model()), round_(round), rule_(rule) {}

  // The queries take turns among the shapes.
  Queries cover(const Queries& shapes, const Ports& sources, const Ports& destinations) const {
    Queries queries;
    if (sources.empty() || destinations.empty()) return queries;
    std::set<PortRef> reached;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      PathQuery query = shapes[i % shapes.size()];
      query.source = sources[i];
      queries.push_back(with_partner(query, &PathQuery::destination, destinations, i));
      reached.insert(queries.back().destination);
    }
    for (std::size_t i = 0; i < destinations.size(); ++i) {
      if (reached.contains(destinations[i])) continue;
      PathQuery query = shapes[i % shapes.size()];
      query.destination = destinations[i];
      queries.push_back(with_partner(query, &PathQuery::source, sources, i));
    }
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

  PathQuery with_partner(PathQuery query, PortRef PathQuery::* end, const Ports& partners,
                         std::size_t index) const {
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
    add_for_every_host("a plain path of every host", {PathQuery{}});
    add_known_services();
    add_members_of_groups();
    add_partitions();
    add_values("the QoS classes that RDMA-CM sends", Breadth::usual, 256, with_class);
    for (const PathQuery& shape : service_shapes()) {
      add_for_every_host(fmt::format("{} for every host", conditions_of(shape)), {shape});
    }
    add_pairs();
    add_values("every RDMA-CM port", Breadth::full, 0x10000, with_port);
    add_values("every QoS class", Breadth::full, 0x1000, with_class);
    return std::move(topics_);
  }

 private:
  static PathQuery with_port(unsigned port) {
    return {.service_id = kRdmaCmServiceIds + port, .pkey = kDefaultKey};
  }

  static PathQuery with_class(unsigned value) {
    return {.qos_class = static_cast<std::uint16_t>(value)};
  }

  // IPoIB asks with a P_Key alone.
  static Queries service_shapes() {
    Queries shapes = {{.pkey = kDefaultKey}};
    for (const KnownService& service : kKnownServices) shapes.push_back(with_port(service.port));
    return shapes;
  }

  void add_for_every_host(std::string what, Queries shapes) {
    topics_.push_back({std::move(what), Breadth::usual,
                       [&hosts = hosts_, round = topics_.size(), shapes = std::move(shapes)] {
                         return Pairing(hosts, round).cover(shapes, hosts.all(), hosts.all());
                       }});
  }

  // Between two neighbours, and then in turn across the fabric.
  void add_known_services() {
    const Queries shapes = service_shapes();
    add_values("the known services", Breadth::usual, shapes.size(),
               [shapes](unsigned index) { return shapes[index]; });
    add_for_every_host("one known service for each host", shapes);
  }

  // Each value once. Hosts take turns, and each asks for a path to its neighbour.
  void add_values(std::string what, Breadth breadth, unsigned count,
                  std::function<PathQuery(unsigned)> shape_of) {
    const auto make = [&hosts = hosts_, count, shape_of = std::move(shape_of)] {
      const Queries pairs = Pairing(hosts, 0).cover({shape_of(0)}, hosts.all(), hosts.all());
      Queries queries;
      for (unsigned value = 0; value < count && !pairs.empty(); ++value) {
        PathQuery& query = queries.emplace_back(shape_of(value));
        query.source = pairs[value % pairs.size()].source;
        query.destination = pairs[value % pairs.size()].destination;
      }
      return queries;
    };
    topics_.push_back({std::move(what), breadth, make});
  }

  // Every host is asked about under each rule with a group, since OpenSM's copy of the group may
  // have a member too many as well as one too few.
  void add_members_of_groups() {
    const opensm::PolicyFile* policy = hosts_.model().policy();
    if (policy == nullptr) return;
    for (const opensm::MatchRule& rule : policy->rules) {
      if (rule.sources.empty() && rule.destinations.empty()) continue;
      const Queries shapes = query_shapes(intent_.config, rule);
      if (shapes.empty()) continue;
      const auto make = [&hosts = hosts_, &rule, shape = shapes.front()] {
        const Pairing pairing(hosts, 0, &rule);
        if (rule.sources.empty() || rule.destinations.empty()) {
          return pairing.cover({shape}, hosts.all(), hosts.all());
        }
        Queries queries = pairing.cover({shape}, hosts.all(), hosts.in_groups(rule.destinations));
        std::ranges::copy(pairing.cover({shape}, hosts.in_groups(rule.sources), hosts.all()),
                          std::back_inserter(queries));
        return queries;
      };
      const std::string place = to_string(intent_.origin(rule.where));
      topics_.push_back({"who is in the groups of the rule at " + place, Breadth::usual, make});
    }
  }

  // Hosts that are no members are asked about too, and must get no path.
  void add_partitions() {
    if (!intent_.knows_site) return;
    for (const opensm::Partition& partition : intent_.config.partitions.all) {
      if (partition.pkey == opensm::kDefaultPkey) continue;
      const auto make = [&hosts = hosts_, &partition] {
        Ports full = hosts.all();
        std::erase_if(full, [&](PortRef port) {
          return hosts.model().members().in_partition(partition, port) != true;
        });
        const PathQuery shape{.pkey = partition.pkey | opensm::kFullMember};
        return Pairing(hosts, 0).cover({shape}, hosts.all(), full);
      };
      topics_.push_back(
          {fmt::format("who is in the partition {:#06x}", partition.pkey), Breadth::usual, make});
    }
  }

  // Of a larger fabric, there are too many.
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
                       count <= kMostUsually ? Breadth::usual : Breadth::full, make});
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
