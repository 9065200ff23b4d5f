#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/fabric/partition_keys.hpp"

// How partitions and their members are named in reports.
namespace ibwarden::tenants {

// Ports hold only numbers, so the names come from files.
class PartitionNames {
 public:
  void add(unsigned partition, std::string name) { names_[partition] = std::move(name); }

  // Empty if it has none.
  std::string name(unsigned partition) const;
  // "0x0010 (blue)".
  std::string of(unsigned partition) const;
  std::string of(const std::vector<unsigned>& partitions) const;
  // "0x0010 (blue) as a full member".
  std::string of(PartitionKey key) const;

 private:
  std::map<unsigned, std::string> names_ = {{kDefaultPartition, "default"}};
};

// Spells ports as commands take them. The fabric must outlive it.
class PortNames {
 public:
  explicit PortNames(const Fabric& fabric);

  // "gpu07" if that is its only port, or else "gpu07:mlx5_3". A port of no known host has its GUID.
  std::string of(PortRef port) const;
  // A host list. If all of a host's ports are in `ports`, only the host's name is written.
  std::string of(std::span<const PortRef> ports) const;

 private:
  const Fabric& fabric_;
  std::vector<std::string> hosts_;  // by node
  std::map<std::string, std::size_t, std::less<>> port_counts_;
};

// The start of a long host list, cut between two of its items, and "...".
std::string shortened(std::string list);

}  // namespace ibwarden::tenants
