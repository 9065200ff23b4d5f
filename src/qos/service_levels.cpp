#include "service_levels.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ibwarden::qos {

std::vector<SlUser> sl_users(const opensm::Config& config, const Policy* policy) {
  std::vector<SlUser> users;
  if (policy != nullptr) {
    for (const TrafficClass& traffic : policy->classes) {
      users.push_back({traffic.sl, fmt::format("class '{}'", traffic.name), traffic.place});
    }
  } else if (config.policy && !config.policy->rejection) {
    for (const opensm::MatchRule& rule : config.policy->rules) {
      if (const auto sl = rule.level.effective_sl()) {
        users.push_back({*sl, fmt::format("the rule on line {}", rule.where.line), rule.where});
      }
    }
    const opensm::Level& level = config.policy->default_level;
    if (const auto sl = level.effective_sl())
      users.push_back({*sl, "the default level", level.where});
  }
  users.push_back({ServiceLevel{0}, "programs that set no SL", {}, true});
  const auto& manager = config.options.sm_sl;
  users.push_back({ServiceLevel(manager.value % kServiceLevels), "traffic to the subnet manager",
                   manager.where, true});
  for (const opensm::Partition& partition : config.partitions.all) {
    const std::string who = fmt::format("partition '{}'", partition.name);
    if (partition.written_sl != ServiceLevel{0}) {
      users.push_back({partition.written_sl, who, partition.where, true});
    }
    for (const ServiceLevel sl : partition.multicast_sls) {
      if (sl == ServiceLevel{0} || sl == partition.written_sl) continue;
      users.push_back({sl, "multicast in " + who, partition.where, true});
    }
  }
  return users;
}

Lanes meant_lanes(const opensm::TableSet& tables, const std::vector<SlUser>& users) {
  static const opensm::TableSet stock = opensm::parse_options("", "").table_sets.front();
  const SlToVl& map = tables.sl_to_vl.value;
  Lanes weighted;
  if (tables.high.value != stock.high.value) weighted |= lanes_of(tables.high.value);
  if (tables.low.value != stock.low.value) weighted |= lanes_of(tables.low.value);
  const bool is_stock = std::equal(map.begin(), map.end() - 1, stock.sl_to_vl.value.begin());
  Lanes meant;
  for (const VirtualLane lane : map) {
    if (weighted[number(lane)] || !is_stock) meant.set(number(lane));
  }
  for (const SlUser& user : users) meant.set(number(map.at(number(user.sl))));
  return meant;
}

bool PortService::starves(ServiceLevel sl) const {
  return arbiter && !drops(sl) &&
         !(lanes_of(arbiter->high) | lanes_of(arbiter->low))[number(lane(sl))];
}

std::optional<PortService> service_of(const opensm::Options& options, const opensm::PortFacts& port,
                                      unsigned mtu) {
  opensm::PortProgram program;
  if (options.qos.value) {
    program = opensm::program(options, port);
  } else {
    opensm::Options switched_on = options;
    switched_on.qos.value = true;
    program = opensm::program(switched_on, port);
  }
  if (!program.sl_to_vl) return std::nullopt;
  PortService service{.lanes = *program.sl_to_vl, .program = program};
  if (program.high || program.low) {
    service.arbiter = {program.high.value_or(ArbitrationTable{}),
                       program.low.value_or(ArbitrationTable{}), program.high_limit.value_or(0),
                       mtu};
  }
  return service;
}

}  // namespace ibwarden::qos
