#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

// The fabric knows only adapters. Hosts are derived from the adapters' descriptions, such as "gpu07
// mlx5_3".
namespace ibwarden {

// An adapter that programs can use, which a switch's aggregation node is not.
inline bool is_host_adapter(const Node& node) {
  return node.type == NodeType::adapter && !node.is_aggregation_node();
}

// Empty unless the adapter's name starts with a name that someone gave its host.
std::string own_host_of(const Node& node);
// The same for a record that keeps only an adapter's name, or "[USER@]HOST DEVICE".
std::string host_in_name(std::string_view adapter);
// Takes "USER@" off the start.
std::string without_user(std::string_view host);
// What follows the host's name: "mlx5_3", or "HCA-3", or nothing.
std::string device_label(const Node& node);
// The device as the host's kernel names it, or empty if that is not known. "HCA-3" does not say.
std::string rdma_device(const Node& node);

// False where either has a factory name, or one like "localhost" that any host may have.
bool have_one_host(const Node& a, const Node& b);

struct FabricHost {
  std::string name;  // empty for an adapter whose description names no host, which stands alone
  std::vector<NodeId> adapters;
};

// Every host adapter is in one. They are in order of name, and the nameless come first.
std::vector<FabricHost> hosts_of(const Fabric& fabric);
// The adapter and the others of its host. A switch has none.
std::vector<NodeId> adapters_of_host(const Fabric& fabric, NodeId adapter);

// How to reach a port from outside: [USER@]HOST[:DEVICE[:PORT]], with an IPv6 address in brackets.
struct HostAddress {
  std::string name;
  std::string device;  // empty for the first that is active
  std::optional<unsigned> port;

  bool operator==(const HostAddress&) const = default;
};

// Throws Error.
HostAddress parse_host_address(std::string_view text);
std::string to_string(const HostAddress& address);

// The address of a host adapter's cabled port, if the description gives an address that is safe to
// paste into a shell.
// Without rdma_device() it is the host's name alone, which may fit its other adapters too.
std::optional<HostAddress> address_of(const Fabric& fabric, PortRef port);

}  // namespace ibwarden
