#include "plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::host {
namespace {

// ETS wants whole percentages that add up to 100, and a queue with none would starve.
std::vector<unsigned> whole_percentages(const std::vector<double>& shares) {
  double sum = 0;
  for (const double share : shares) sum += share;
  std::vector<unsigned> percents(shares.size(), 1);
  for (std::size_t given = shares.size(); given < 100 && !shares.empty(); ++given) {
    const auto owed = [&](std::size_t i) { return 100 * shares[i] / sum - percents[i]; };
    std::size_t neediest = 0;
    for (std::size_t i = 1; i < shares.size(); ++i) {
      if (owed(i) > owed(neediest)) neediest = i;
    }
    ++percents[neediest];
  }
  return percents;
}

std::vector<PlannedQueue> queues_of_classes(const qos::Policy& policy) {
  std::vector<PlannedQueue> queues;
  std::vector<double> shares;
  for (const qos::TrafficClass& traffic : policy.classes) {
    if (!traffic.high_priority && !traffic.share) {
      throw Error(traffic.place, fmt::format("'{}' has no share", traffic.name),
                  "raw tables do not apply to RoCE, so give it a share or 'priority: high'");
    }
    if (traffic.share) shares.push_back(*traffic.share);
    queues.push_back(
        {.name = traffic.slug(),
         .priority = number(traffic.sl),
         .dscps = {traffic.dscp.value()},
         .schedule = {.kind = traffic.share ? Schedule::Kind::shared : Schedule::Kind::strict},
         .lossless = std::ranges::count(policy.roce->lossless, traffic.sl) != 0,
         .ecn = std::ranges::count(policy.roce->ecn, traffic.sl) != 0});
  }
  const std::vector<unsigned> percents = whole_percentages(shares);
  auto percent = percents.begin();
  for (PlannedQueue& queue : queues) {
    if (queue.schedule.kind == Schedule::Kind::shared) queue.schedule.percent = *percent++;
  }
  return queues;
}

unsigned place_notifications(std::vector<PlannedQueue>& queues, unsigned dscp) {
  for (const PlannedQueue& queue : queues) {
    if (queue.dscps.front() == dscp) return queue.priority;
  }
  const unsigned priority = dscp >> 3;
  const auto owner = std::ranges::find(queues, priority, &PlannedQueue::priority);
  if (owner != queues.end()) {
    owner->dscps.push_back(dscp);
  } else {
    queues.push_back({"(notifications)", priority, {dscp}, {.kind = Schedule::Kind::strict}});
  }
  return priority;
}

template <typename Value>
std::string for_each_of_eight(const Value& value_of) {
  std::vector<std::string> pairs;
  pairs.reserve(qos::kEthernetPriorities);
  for (unsigned key = 0; key < qos::kEthernetPriorities; ++key) {
    pairs.push_back(fmt::format("{}:{}", key, value_of(key)));
  }
  return text::join(pairs, " ");
}

}  // namespace

RocePlan plan_roce(const qos::Policy& policy) {
  const qos::Roce& roce = policy.roce.value();
  RocePlan plan{.queues = queues_of_classes(policy),
                .default_priority = number(policy.default_class().sl),
                .default_tos = policy.class_on(roce.rdma_cm_class)->dscp.value() * 4U,
                .cnp_dscp = roce.cnp_dscp,
                .mtu = roce.mtu};
  if (plan.cnp_dscp) plan.cnp_priority = place_notifications(plan.queues, *plan.cnp_dscp);
  // Numbered without gaps, because some adapters have fewer than eight traffic classes.
  std::ranges::sort(plan.queues, {}, [](const PlannedQueue& queue) {
    return std::pair(queue.schedule.kind == Schedule::Kind::strict, queue.priority);
  });
  for (unsigned i = 0; i < plan.queues.size(); ++i) plan.queues[i].schedule.queue = i;
  return plan;
}

const PlannedQueue& RocePlan::queue_of(unsigned priority) const {
  const auto own = std::ranges::find(queues, priority, &PlannedQueue::priority);
  return own != queues.end() ? *own : queue_of(default_priority);
}

Priorities RocePlan::priorities_with(bool PlannedQueue::* flag) const {
  Priorities priorities;
  for (const PlannedQueue& queue : queues) {
    if (queue.*flag) priorities.insert(queue.priority);
  }
  return priorities;
}

DscpMap RocePlan::dscp_map() const {
  DscpMap map;
  for (const PlannedQueue& queue : queues) {
    for (const unsigned dscp : queue.dscps) map[dscp] = {queue.priority};
  }
  return map;
}

std::string RocePlan::dscp_prio() const {
  std::vector<std::string> pairs;
  for (const auto& [dscp, priorities] : dscp_map()) {
    pairs.push_back(fmt::format("{}:{}", dscp, comma_list(priorities)));
  }
  return text::join(pairs, " ");
}

std::string RocePlan::prio_pfc() const {
  const Priorities lossless = priorities_with(&PlannedQueue::lossless);
  return for_each_of_eight([&](unsigned key) { return lossless.contains(key) ? "on" : "off"; });
}

std::string RocePlan::prio_tc() const {
  return for_each_of_eight([&](unsigned priority) { return queue_of(priority).schedule.queue; });
}

std::string RocePlan::tc_tsa() const {
  std::vector<std::string> pairs;
  pairs.reserve(queues.size());
  for (const PlannedQueue& queue : queues) {
    const bool is_shared = queue.schedule.kind == Schedule::Kind::shared;
    pairs.push_back(fmt::format("{}:{}", queue.schedule.queue, is_shared ? "ets" : "strict"));
  }
  return text::join(pairs, " ");
}

std::string RocePlan::tc_bw() const {
  std::vector<std::string> pairs;
  for (const PlannedQueue& queue : queues) {
    if (queue.schedule.kind != Schedule::Kind::shared) continue;
    pairs.push_back(fmt::format("{}:{}", queue.schedule.queue, queue.schedule.percent));
  }
  return text::join(pairs, " ");
}

std::string comma_list(const Priorities& priorities) {
  return fmt::format("{}", fmt::join(priorities, ","));
}

}  // namespace ibwarden::host
