#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/fabric/path_record.hpp"
#include "ibwarden/qos/opensm/memberships.hpp"

// From OpenSM's files and a PathRecord query, to the SL that the SA answers with.
namespace ibwarden::qos::opensm {

struct PathPrediction {
  std::optional<ServiceLevel> sl;            // nothing if the SA finds no path
  std::string refusal;                       // why it finds none
  const MatchRule* rule = nullptr;           // the rule that matched, if one did
  const Level* level = nullptr;              // null without a policy file
  std::vector<const Partition*> partitions;  // that the path may be in
  FilePlace decided_by;                      // the rule, default level or partition
  // False if the files alone do not decide it, as under a routing engine that owns the SLs, or if
  // the answer is withheld from the asker.
  bool certain = true;
};

// Whether the query has the service id, QoS class and P_Key that the rule asks for. The rule's port
// groups are not considered.
bool meets_conditions(const MatchRule& rule, const PathQuery& query);

// It refers to the configuration and the fabric, which must outlive it.
class PathModel {
 public:
  // `manager` is the master's port, which the files call SELF. `asker` is the port that sends the
  // queries, if that is not their source.
  PathModel(const Config& config, const Fabric& fabric, std::optional<PortRef> manager,
            std::optional<PortRef> asker = std::nullopt);

  // Why OpenSM discards the policy file on this fabric.
  const std::optional<Problem>& rejection() const { return rejection_; }
  // Null if none is in force on this fabric.
  const PolicyFile* policy() const { return rejection_ ? nullptr : config_.policy_in_force(); }

  PathPrediction predict(const PathQuery& query) const;

  const Config& config() const { return config_; }
  const Fabric& fabric() const { return fabric_; }
  const Memberships& members() const { return members_; }
  std::optional<PortRef> asker() const { return asker_; }
  // The SA tells the asker only of ports that it shares a partition with.
  bool is_visible(PortRef port) const;

 private:
  void check_ipoib_rules();
  bool matches(const MatchRule& rule, const PathQuery& query) const;
  std::vector<const Partition*> usable_partitions(const PathQuery& query, const Level* level) const;
  bool drops(const PathQuery& query, ServiceLevel sl) const;

  const Config& config_;
  const Fabric& fabric_;
  Memberships members_;
  std::optional<PortRef> asker_;
  std::optional<Problem> rejection_;
};

}  // namespace ibwarden::qos::opensm
