#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/qos/opensm/config.hpp"
#include "ibwarden/qos/opensm/key_tables.hpp"

namespace ibwarden::qos::opensm {

// Which ports of a fabric are in each partition and port group. It keeps no list for a group, since
// thousands of groups may each hold most of the fabric. Both arguments must outlive it.
class Memberships {
 public:
  // `manager` is the master's port, which the files call SELF.
  Memberships(const Config& config, const Fabric& fabric, std::optional<PortRef> manager);

  // The ports that a path can end at: cabled adapters' and routers', and each switch's port 0.
  const std::vector<PortRef>& endpoints() const { return endpoints_; }
  // Set if a group names a port that the subnet lacks. OpenSM then discards the policy file.
  const std::optional<Problem>& bad_name() const { return bad_name_; }

  bool in_group(std::size_t group, PortRef port) const;
  bool is_empty(std::size_t group) const;
  // Whether the port is a full member of one of the configuration's partitions; nothing if it is no
  // member.
  std::optional<bool> in_partition(const Partition& partition, PortRef port) const;
  bool share(const Partition& partition, PortRef a, PortRef b) const;

 private:
  struct Group {
    const PortGroup* written;
    std::vector<const Partition*> partitions;
    std::vector<PortRef> named;  // in order
  };

  void add_group(const PortGroup& group, const std::map<std::string_view, NodeId>& nodes);

  const Config& config_;
  const Fabric& fabric_;
  std::optional<PortRef> manager_;
  std::vector<PortRef> endpoints_;
  std::vector<std::uint64_t> guids_;  // of the endpoints, in order
  KeyTables keys_;
  std::vector<Group> groups_;
  std::optional<Problem> bad_name_;
};

}  // namespace ibwarden::qos::opensm
