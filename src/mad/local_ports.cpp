#include "local_ports.hpp"

#include <endian.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <span>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::mad {
namespace {

constexpr int kLimitedDefaultKey = 0x7fff;

// General-service MADs travel in the default partition, which need not be at index 0.
int default_p_key_index(const umad_port_t& port) {
  const std::span keys(port.pkeys, port.pkeys_size);
  for (const int wanted : {0xffff, kLimitedDefaultKey}) {
    const auto found = std::ranges::find(keys, wanted);
    if (found != keys.end()) return static_cast<int>(found - keys.begin());
  }
  return 0;
}

HostPort host_port(const umad_ca_t& device, const umad_port_t& port) {
  constexpr std::uint32_t kIsSmDisabled = 1U << 10;
  const std::string_view layer = port.link_layer;
  const int key_index = default_p_key_index(port);
  const bool simulated = std::string_view(device.ca_type) == "simulator";  // it ignores P_Keys
  return {.id = {.device = device.ca_name,
                 .number = static_cast<PortNumber>(port.portnum),
                 .guid = Guid{be64toh(port.port_guid)},
                 .simulated = simulated,
                 .limited_member = !simulated && port.pkeys[key_index] == kLimitedDefaultKey,
                 .twin = simulated && device.fw_ver == fmt::format("{:x}", kTwinFirmware)},
          .infiniband = layer == "InfiniBand" || layer == "IB",
          .takes_smps = (be32toh(port.capmask) & kIsSmDisabled) == 0,
          .state = static_cast<PortState>(std::min(port.state, number(PortState::active))),
          .default_p_key_index = key_index};
}

// Omni-Path calls its link layer InfiniBand too, but has other management packets.
bool is_omni_path(const HostPort& port) { return port.id.device.starts_with("hfi1_"); }

std::vector<HostPort> twins_of(const HostPort& port, std::vector<HostPort> ports) {
  std::erase_if(ports, [&](const HostPort& other) {
    return !other.infiniband || other.id.guid == Guid{} || other.id.guid != port.id.guid ||
           other.takes_smps == port.takes_smps;
  });
  return ports;
}

ChosenPort with_its_twin(const HostPort& port, const std::vector<HostPort>& ports) {
  const std::vector<HostPort> twins = twins_of(port, ports);
  if (twins.empty()) return {port};
  const HostPort& twin = *std::ranges::max_element(twins, {}, &HostPort::state);
  ChosenPort chosen{port.takes_smps ? port : twin, port.takes_smps ? twin : port};
  chosen.management.id.planes = twins_of(*chosen.services, ports).size();
  chosen.management.id.limited_member = chosen.services->id.limited_member;
  return chosen;
}

bool fits(const HostPort& port, const PortChoice& choice) {
  return port.infiniband && !is_omni_path(port) &&
         (choice.device.empty() || port.id.device == choice.device) &&
         (!choice.port || port.id.number == *choice.port);
}

std::string list_ports(const std::vector<HostPort>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const HostPort& port : ports) {
    names.push_back(fmt::format("{} port {} ({})", port.id.device, port.id.number,
                                is_omni_path(port) ? "Omni-Path"
                                : port.infiniband  ? to_string(port.state)
                                                   : "Ethernet"));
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

ChosenPort choose_port(const std::vector<HostPort>& ports, const PortChoice& choice) {
  if (ports.empty()) {
    throw Error("this host has no RDMA device",
                "run on a host of the fabric with its driver loaded, or read a file with --from");
  }
  std::vector<ChosenPort> fitting;
  for (const HostPort& port : ports) {
    // Unless -C names a sub-device, it is considered only through its parent device.
    const bool is_plane = port.takes_smps && !twins_of(port, ports).empty();
    if (fits(port, choice) && !(is_plane && choice.device.empty())) {
      fitting.push_back(with_its_twin(port, ports));
    }
  }
  if (fitting.empty() && choice.device.empty() && !choice.port) {
    throw Error("this host has no InfiniBand port, only " + list_ports(ports),
                "RoCE has no subnet to scan, so run on a host of the InfiniBand fabric");
  }
  if (fitting.empty()) {
    throw Error("no InfiniBand port matches -C and -P", "choose among " + list_ports(ports));
  }
  ChosenPort best = std::ranges::max(fitting, {}, [](const ChosenPort& port) {
    return std::pair(port.management.takes_smps, port.management.state);
  });
  if (best.management.takes_smps) return best;
  const LocalPort& id = best.management.id;
  throw Error(fmt::format("{} port {} cannot send subnet management packets", id.device, id.number),
              fmt::format("for a multi-plane adapter such as ConnectX-8, run 'rdma dev add smi0 "
                          "type SMI parent {}'; for a virtual function, use its physical function",
                          id.device));
}

}  // namespace ibwarden::mad
