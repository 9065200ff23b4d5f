#include <algorithm>
#include <cmath>

#include "texts.hpp"

namespace ibwarden::host {
namespace {

constexpr std::string_view kUntried =
    "# NOT TRIED ON A SWITCH. Compare it with the manual of your model and release first.\n";

bool is_shared(const PlannedQueue& queue) { return queue.schedule.kind == Schedule::Kind::shared; }

// Some Comware switches take weights only up to 15. This gives each queue the weight in that range
// that best matches its share.
std::vector<unsigned> comware_weights(const RocePlan& plan) {
  constexpr unsigned kHeaviest = 15;
  unsigned largest = 1;
  for (const PlannedQueue& queue : plan.queues) largest = std::max(largest, queue.schedule.percent);
  std::vector<unsigned> best;
  double least_error = 100;
  for (unsigned top = 1; top <= kHeaviest; ++top) {
    std::vector<unsigned> weights;
    double sum = 0;
    for (const PlannedQueue& queue : plan.queues) {
      const unsigned rounded = (queue.schedule.percent * top + largest / 2) / largest;
      weights.push_back(is_shared(queue) ? std::max(rounded, 1U) : 0);
      sum += weights.back();
    }
    double error = 0;
    for (std::size_t i = 0; i < weights.size() && sum > 0; ++i) {
      error = std::max(error, std::abs(100 * weights[i] / sum - plan.queues[i].schedule.percent));
    }
    if (error >= least_error) continue;
    least_error = error;
    best = weights;
  }
  return best;
}

std::string comware_port(const RocePlan& plan) {
  constexpr unsigned kFrameOverhead = 22;  // header, VLAN tag and checksum
  std::string out = "# Repeat for each port that carries RoCE.\ninterface HundredGigE1/0/1\n";
  if (plan.mtu > 1536U) out += fmt::format(" jumboframe enable {}\n", *plan.mtu + kFrameOverhead);
  out += " qos trust dscp\n";
  const Priorities lossless = plan.priorities_with(&PlannedQueue::lossless);
  if (!lossless.empty()) out += " priority-flow-control enable\n";
  for (const unsigned priority : lossless) {
    out += fmt::format(" priority-flow-control no-drop dot1p {}\n", priority);
  }
  out += " qos wfq byte-count\n";
  const std::vector<unsigned> weights = comware_weights(plan);
  for (const PlannedQueue& queue : plan.queues) {
    out += is_shared(queue) ? fmt::format(" qos wfq {} group 1 byte-count {}\n", queue.priority,
                                          weights.at(queue.schedule.queue))
                            : fmt::format(" qos wfq {} group sp\n", queue.priority);
  }
  if (!plan.priorities_with(&PlannedQueue::ecn).empty()) out += " qos wred apply ibwarden\n";
  return out + " quit\n";
}

}  // namespace

std::string comware_text(const RocePlan& plan) {
  std::string out = "# H3C Comware 7. Written by 'ibwarden host emit'.\n";
  out.append(kUntried).append(
      "# ECN thresholds and PFC headroom depend on the model and the cables, and are not set.\n"
      "system-view\n"
      "qos map-table dscp-dot1p\n");
  for (const auto& [dscp, priorities] : plan.dscp_map()) {
    out += fmt::format(" import {} export {}\n", dscp, comma_list(priorities));
  }
  out += " quit\nqos map-table dot1p-lp\n";
  for (unsigned priority = 0; priority < qos::kEthernetPriorities; ++priority) {
    out += fmt::format(" import {} export {}\n", priority, plan.queue_of(priority).priority);
  }
  out += " quit\n";
  if (const Priorities marked = plan.priorities_with(&PlannedQueue::ecn); !marked.empty()) {
    out += "qos wred queue table ibwarden\n";
    for (const unsigned priority : marked) out += fmt::format(" queue {} ecn\n", priority);
    out += " quit\n";
  }
  return out + comware_port(plan);
}

std::string cumulus_text(const RocePlan& plan) {
  std::string out = "# NVIDIA Cumulus Linux 5.9, NVUE. Written by 'ibwarden host emit'.\n";
  out.append(kUntried).append(
      "# ECN thresholds are not set. PFC needs a lossless buffer pool: see \"Flow Control\n"
      "# Buffers\" in the manual.\n");
  const auto set = [&](std::string_view feature, const std::string& rest) {
    out += fmt::format("nv set qos {} default-global {}\n", feature, rest);
  };
  set("mapping", "trust l3");
  for (const auto& [dscp, priorities] : plan.dscp_map()) {
    set("mapping", fmt::format("dscp {} switch-priority {}", dscp, comma_list(priorities)));
  }
  Priorities strict;  // the empty queues too, or their default shares would count towards 100
  for (unsigned priority = 0; priority < qos::kEthernetPriorities; ++priority) {
    const PlannedQueue& queue = plan.queue_of(priority);
    set("egress-queue-mapping",
        fmt::format("switch-priority {} traffic-class {}", priority, queue.priority));
    if (queue.priority != priority || !is_shared(queue)) strict.insert(priority);
  }
  for (const PlannedQueue& queue : plan.queues) {
    if (!is_shared(queue)) continue;
    set("egress-scheduler", fmt::format("traffic-class {} mode dwrr", queue.priority));
    set("egress-scheduler",
        fmt::format("traffic-class {} bw-percent {}", queue.priority, queue.schedule.percent));
  }
  if (!strict.empty()) {
    set("egress-scheduler", fmt::format("traffic-class {} mode strict", comma_list(strict)));
  }
  if (const Priorities lossless = plan.priorities_with(&PlannedQueue::lossless);
      !lossless.empty()) {
    set("pfc", "switch-priority " + comma_list(lossless));
    set("pfc", "tx enable");
    set("pfc", "rx enable");
  }
  if (const Priorities marked = plan.priorities_with(&PlannedQueue::ecn); !marked.empty()) {
    set("congestion-control", fmt::format("traffic-class {} ecn enable", comma_list(marked)));
  }
  if (plan.mtu) {
    out += fmt::format(
        "# Repeat for each port that carries RoCE.\n"
        "nv set interface swp1 link mtu {}\n",
        *plan.mtu);
  }
  return out + "nv config apply\n";
}

}  // namespace ibwarden::host
