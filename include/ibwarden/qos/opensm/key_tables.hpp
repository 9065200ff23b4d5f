#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/qos/opensm/partitions.hpp"
#include "ibwarden/tenants/words.hpp"

// From partitions.conf to the P_Key table of each port.
namespace ibwarden::qos::opensm {

// Everything by which partitions.conf can refer to a port. The port need not be on the fabric.
struct PortIdentity {
  Guid guid{};
  NodeType type = NodeType::adapter;
  bool is_manager = false;  // the master's port, which the file calls SELF
};

PortIdentity identity_of(const Fabric& fabric, PortRef port, std::optional<PortRef> manager);

struct PortKeys {
  PartitionTable table;                // one key to a partition, in order of partition
  unsigned first = kDefaultPartition;  // the partition at index 0
  std::size_t entries = 0;             // more than the table's size if some are held both ways
};

// The partitions must outlive it.
class KeyTables {
 public:
  explicit KeyTables(const Partitions& partitions);

  // The grant that decides the port's membership, or null.
  const Grant* grant_in(const Partition& partition, const PortIdentity& port) const;
  PortKeys keys_of(const PortIdentity& port, bool allow_both = false) const;
  // Every GUID that the file names, in order.
  std::vector<Guid> named_ports() const;

 private:
  // Indices of a partition's grants: the last for each GUID, and the last of each other kind.
  struct Grants {
    std::unordered_map<Guid, std::size_t> of_ports;
    std::map<std::pair<Grant::Who, NodeType>, std::size_t> general;
  };

  const Partitions& partitions_;
  std::vector<Grants> grants_;  // by partition
  // Partitions, by their index: those with a general grant, and the others that name each GUID.
  std::vector<std::size_t> open_;
  std::unordered_map<Guid, std::vector<std::size_t>> naming_;
};

tenants::PartitionNames names_of(const Partitions& partitions);

}  // namespace ibwarden::qos::opensm
