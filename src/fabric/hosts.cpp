#include "ibwarden/fabric/hosts.hpp"

#include <map>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/os/launcher.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden {
std::string own_host_of(const Node& node) {
  std::string name = host_name(node);
  return has_own_name(node) && node.name().starts_with(name) ? name : "";
}

std::string host_in_name(std::string_view adapter) {
  // An adapter without a description goes by its GUID.
  if (adapter.starts_with("0x") && parse_guid(adapter)) return "";
  return without_user(own_host_of({.description = std::string(adapter)}));
}

std::string without_user(std::string_view host) {
  return std::string(host.substr(host.find('@') + 1));
}

std::string device_label(const Node& node) {
  const std::string host = host_name(node);
  const std::string name = node.name();
  if (node.is_switch() || host.empty() || !name.starts_with(host)) return "";
  return std::string(text::trim(std::string_view(name).substr(host.size())));
}

// rdma-ndd describes an adapter as "HOST DEVICE". An alias may be any text, so it is not used here.
std::string rdma_device(const Node& node) {
  const auto words = text::split(text::trim(node.description), ' ');
  return words.size() == 2 && !words[1].starts_with("HCA-") ? std::string(words[1]) : "";
}

bool have_one_host(const Node& a, const Node& b) {
  return has_own_name(a) && has_own_name(b) && host_name(a) == host_name(b);
}

std::vector<FabricHost> hosts_of(const Fabric& fabric) {
  std::vector<FabricHost> hosts;
  std::map<std::string, std::vector<NodeId>> by_name;
  for (const NodeId id : fabric.ids()) {
    if (!is_host_adapter(fabric.node(id))) continue;
    std::string name = own_host_of(fabric.node(id));
    if (name.empty()) {
      hosts.push_back({"", {id}});
    } else {
      by_name[std::move(name)].push_back(id);
    }
  }
  for (auto& [name, adapters] : by_name) hosts.push_back({name, std::move(adapters)});
  return hosts;
}

std::vector<NodeId> adapters_of_host(const Fabric& fabric, NodeId adapter) {
  if (fabric.node(adapter).is_switch()) return {};
  const std::string host = own_host_of(fabric.node(adapter));
  if (host.empty()) return {adapter};
  std::vector<NodeId> adapters = fabric.ids();
  std::erase_if(adapters, [&](NodeId id) {
    return fabric.node(id).is_switch() || own_host_of(fabric.node(id)) != host;
  });
  return adapters;
}

HostAddress parse_host_address(std::string_view text) {
  const auto malformed = [&] {
    return Error(fmt::format("'{}' is not HOST, HOST:DEVICE or HOST:DEVICE:PORT", text),
                 "write it like node1:mlx5_0:1, with an IPv6 address in brackets");
  };
  const std::size_t bracket = text.starts_with('[') ? text.find(']') : std::string_view::npos;
  const bool bracketed = bracket != std::string_view::npos;
  const auto fields = text::split(text.substr(bracketed ? bracket + 1 : 0), ':');
  if (fields.size() > 3 || (bracketed && !fields.empty() && !fields[0].empty())) throw malformed();
  HostAddress address = {
      std::string(bracketed ? text.substr(1, bracket - 1) : text.substr(0, text.find(':')))};
  os::check_host_name(address.name);
  if (fields.size() > 1) address.device = fields[1];
  if (fields.size() > 2) {
    const auto port = text::parse_unsigned(fields[2]);
    if (!port || *port == 0 || *port > kHighestPortNumber) throw malformed();
    address.port = *port;
  }
  return address;
}

std::string to_string(const HostAddress& address) {
  const bool is_ipv6 = address.name.find(':') != std::string::npos;
  std::string shown = is_ipv6 ? "[" + address.name + "]" : address.name;
  if (!address.device.empty() || address.port) shown += ":" + address.device;
  return address.port ? fmt::format("{}:{}", shown, *address.port) : shown;
}

std::optional<HostAddress> address_of(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  if (!is_host_adapter(node) || !has_own_name(node) || !fabric.port(port).peer) return std::nullopt;
  HostAddress address = {host_name(node), rdma_device(node)};
  if (!address.device.empty()) address.port = number(port.port);
  try {
    os::check_host_name(address.name + address.device);
    if (parse_host_address(to_string(address)) != address) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
  return address;
}

}  // namespace ibwarden
