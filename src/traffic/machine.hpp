#pragma once

#include <optional>
#include <string>

#include "ibwarden/traffic/device.hpp"

// What sysfs says of an adapter. Whatever it lacks is left out, and is never an error.
namespace ibwarden::traffic {

struct GidAttributes {
  bool is_roce_v2 = false;
  std::string interface;  // empty on InfiniBand
};

// Verbs give these only from rdma-core 32 on.
GidAttributes gid_attributes_in_sysfs(const PortInfo& port, unsigned index,
                                      const std::string& sysfs = "/sys");
std::optional<double> rate_in_sysfs(const PortInfo& port, const std::string& interface,
                                    const std::string& sysfs = "/sys");
// If the interface is a bond, or a VLAN on one.
std::optional<double> bond_member_rate(const std::string& interface,
                                       const std::string& sysfs = "/sys");
PortTraffic traffic_in_sysfs(const PortInfo& port, const std::string& interface,
                             const std::string& sysfs = "/sys");
std::optional<std::uint8_t> forced_class_in_sysfs(const PortInfo& port,
                                                  const std::string& sysfs = "/sys");
std::optional<unsigned> numa_node_of(const std::string& device, const std::string& sysfs = "/sys");
void pin_to(unsigned numa_node, const std::string& sysfs = "/sys");

}  // namespace ibwarden::traffic
