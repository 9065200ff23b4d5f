#pragma once

#include <optional>
#include <set>

#include "ibwarden/qos/drift.hpp"
#include "ibwarden/sm/drill.hpp"
#include "ibwarden/sweep/multicast.hpp"

namespace ibwarden::sm {

// The fabric as it was before the drill, and the comparison of later states with it.
class Baseline {
 public:
  // Reads the fabric. Both arguments outlive this.
  Baseline(const sweep::Connection& connection, const DrillPlan& plan);

  const Snapshot& snapshot() const { return before_; }
  // The master's adapter and the others of its host, which the command may well take down.
  const std::set<NodeId>& masters_host() const { return masters_host_; }
  // Where the ports and the SA differ from the policy. Empty without a policy.
  std::vector<Finding> drift_from_policy(const Snapshot& snapshot) const;
  // "44 nodes, 64 links, ...".
  std::string extent() const;

  struct Comparison {
    Report report;  // an error in it, other than scan.incomplete, is a change that fails the drill
    Snapshot after;
    std::optional<sweep::Instant> rejoined;  // by when all members were back, if there are any
  };

  // Reads the fabric again. Multicast members have until `deadline` to rejoin.
  Comparison compare(PortRef master, sweep::Instant deadline) const;

 private:
  Snapshot read() const;
  std::vector<sweep::GroupState> await_members(Snapshot& after, sweep::Instant deadline) const;
  std::vector<PathQuery> first_queries() const;
  std::vector<PathQuery> queries_again(const Snapshot& after) const;

  const sweep::Connection& connection_;
  const DrillPlan& plan_;
  std::optional<qos::drift::Intent> intent_;
  Snapshot before_;
  std::vector<sweep::GroupMembers> groups_;
  std::set<NodeId> masters_host_;
  bool needs_qos_ = false;  // the old master ran with it on, or the policy does
};

}  // namespace ibwarden::sm
