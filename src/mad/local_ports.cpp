#include "local_ports.hpp"

#include <endian.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <span>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::mad {
namespace {

// General-service MADs travel in the default partition, which need not be at index 0.
int default_p_key_index(const umad_port_t& port) {
  const std::span keys(port.pkeys, port.pkeys_size);
  for (const int wanted : {0xffff, 0x7fff}) {
    const auto found = std::ranges::find(keys, wanted);
    if (found != keys.end()) return static_cast<int>(found - keys.begin());
  }
  return 0;
}

HostPort host_port(const umad_ca_t& device, const umad_port_t& port) {
  constexpr std::uint32_t kIsSmDisabled = 1U << 10;
  const std::string_view layer = port.link_layer;
  return {.id = {device.ca_name, static_cast<PortNumber>(port.portnum),
                 Guid{be64toh(port.port_guid)}, std::string_view(device.ca_type) == "simulator"},
          .infiniband = layer == "InfiniBand" || layer == "IB",
          .takes_smps = (be32toh(port.capmask) & kIsSmDisabled) == 0,
          .state = static_cast<PortState>(std::min(port.state, number(PortState::active))),
          .default_p_key_index = default_p_key_index(port)};
}

std::string list_ports(const std::vector<HostPort>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const HostPort& port : ports) {
    names.push_back(fmt::format("{} port {} ({})", port.id.device, port.id.number,
                                port.infiniband ? to_string(port.state) : "Ethernet"));
  }
  return text::listed(names);
}

}  // namespace

std::vector<HostPort> host_ports() {
  const std::unique_ptr<umad_device_node, decltype(&umad_free_ca_device_list)> list(
      umad_get_ca_device_list(), umad_free_ca_device_list);
  std::vector<HostPort> ports;
  for (const umad_device_node* each = list.get(); each != nullptr; each = each->next) {
    umad_ca_t device{};
    if (umad_get_ca(each->ca_name, &device) < 0) continue;
    for (const umad_port_t* port : device.ports) {
      if (port != nullptr) ports.push_back(host_port(device, *port));
    }
    umad_release_ca(&device);
  }
  // By length first, so that mlx5_2 comes before mlx5_10.
  std::ranges::sort(ports, {}, [](const HostPort& port) {
    return std::tuple(port.id.device.size(), port.id.device, port.id.number);
  });
  return ports;
}

HostPort choose_port(const std::vector<HostPort>& ports, const PortChoice& choice) {
  if (ports.empty()) {
    throw Error("this host has no RDMA device",
                "run on a host of the fabric with its driver loaded, or read a file with --from");
  }
  std::vector<HostPort> fitting = ports;
  std::erase_if(fitting, [&](const HostPort& port) {
    return !port.infiniband || (!choice.device.empty() && port.id.device != choice.device) ||
           (choice.port && port.id.number != *choice.port);
  });
  if (fitting.empty() && choice.device.empty() && !choice.port) {
    throw Error("this host has no InfiniBand port, only " + list_ports(ports),
                "RoCE has no subnet to scan, so run on a host of the InfiniBand fabric");
  }
  if (fitting.empty()) {
    throw Error("no InfiniBand port fits -C and -P", "choose among " + list_ports(ports));
  }
  return std::ranges::max(
      fitting, {}, [](const HostPort& port) { return std::pair(port.takes_smps, port.state); });
}

}  // namespace ibwarden::mad
