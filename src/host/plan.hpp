#pragma once

#include <string>
#include <vector>

#include "ibwarden/host/inventory.hpp"
#include "ibwarden/qos/policy.hpp"

namespace ibwarden::host {

inline constexpr std::string_view kRoceV2 = "RoCE v2";

// One Ethernet priority that the policy uses, with a queue of its own.
struct PlannedQueue {
  std::string name;
  unsigned priority = 0;
  std::vector<unsigned> dscps;
  Schedule schedule;
  bool lossless = false;
  bool ecn = false;
};

// A policy in Ethernet's terms: what emit writes for hosts and switches, and what check expects.
struct RocePlan {
  std::vector<PlannedQueue> queues;  // by DCB traffic class: the shared ones, then the strict
  unsigned default_priority = 0;
  unsigned default_tos = 0;
  std::optional<unsigned> cnp_dscp;
  std::optional<unsigned> cnp_priority;
  std::optional<unsigned> mtu;

  // A priority that no class has waits in the default class's queue.
  const PlannedQueue& queue_of(unsigned priority) const;
  Priorities priorities_with(bool PlannedQueue::* flag) const;
  DscpMap dscp_map() const;

  // The words that follow each of these attributes in dcb(8).
  std::string dscp_prio() const;
  std::string prio_pfc() const;
  std::string prio_tc() const;
  std::string tc_tsa() const;
  std::string tc_bw() const;  // of the shared queues only
};

// The policy must have a `roce:` section.
RocePlan plan_roce(const qos::Policy& policy);

// "0,3,5".
std::string comma_list(const Priorities& priorities);

}  // namespace ibwarden::host
