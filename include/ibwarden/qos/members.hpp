#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/policy.hpp"

// Which ports a policy's partitions mean.
namespace ibwarden::qos {

// An adapter's port whose name claims a host that it is not bound to.
struct Claimant {
  Binding claim;
  std::string bound_as;  // empty if its GUID is new
};

struct PartitionPorts {
  std::vector<Guid> full;     // both lists are sorted
  std::vector<Guid> limited;  // has no port that is in `full`
};

struct FoundMembers {
  std::vector<PartitionPorts> ports;  // by the policy's partition
  Bindings bindings;                  // as they are to be stored
  std::vector<Claimant> claimants;    // of hosts that the policy names
  std::vector<std::string> news;      // what changes in the bindings, in sentences
  bool trusts_names = false;          // the policy names a host that was not bound before
  std::vector<Problem> problems;
  // Without a fabric, each name that is not bound gets a made-up port. That lets lint check the
  // partitions all the same.
  std::vector<Binding> stand_ins;
  std::optional<Placed<std::string>> first_unbound;
};

// Hosts that the bindings do not know yet are bound as the fabric names them. `accepted` are
// claimants, by port or node GUID, that take their claimed names. If the policy has no bindings,
// those in the comments of `replaced`, the partitions.conf that is in use, are taken. It throws no
// Error.
FoundMembers find_members(const Policy& policy, const Fabric* fabric,
                          const std::vector<Guid>& accepted, std::string_view replaced = {});

// Throws Error if there are problems, or if `must_be_real` and there are stand-ins.
void require_members(const FoundMembers& members, bool must_be_real);

void report_claimants(const FoundMembers& members, Report& report);

}  // namespace ibwarden::qos
