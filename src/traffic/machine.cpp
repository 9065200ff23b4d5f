#include "machine.hpp"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "ibwarden/fabric/rate.hpp"
#include "ibwarden/text/cpu_list.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::traffic {
namespace {

std::string first_line(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return line;
}

std::string folder_of(const PortInfo& port, const std::string& sysfs) {
  return fmt::format("{}/class/infiniband/{}/ports/{}/", sysfs, port.device, port.port);
}

std::optional<PortBytes> bytes_in(const std::string& sent_path, const std::string& received_path,
                                  unsigned unit) {
  const auto sent = text::parse_unsigned(first_line(sent_path));
  const auto received = text::parse_unsigned(first_line(received_path));
  // A port without the extended counters stops at 32 bits.
  if (!sent || !received || sent == UINT32_MAX || received == UINT32_MAX) return std::nullopt;
  return PortBytes{*sent * unit, *received * unit};
}

// The first three are mlx5's, and the others Soft-RoCE's.
std::optional<std::uint64_t> losses_in(const std::string& folder) {
  std::optional<std::uint64_t> sum;
  for (const char* name : {"packet_seq_err", "out_of_sequence", "local_ack_timeout_err",
                           "rcvd_seq_err", "out_of_seq_request", "completer_retry_err"}) {
    if (const auto count = text::parse_unsigned(first_line(folder + name))) {
      sum = sum.value_or(0) + *count;
    }
  }
  return sum;
}

cpu_set_t allowed_cpus() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

}  // namespace

GidAttributes gid_attributes_in_sysfs(const PortInfo& port, unsigned index,
                                      const std::string& sysfs) {
  const auto attribute = [&](std::string_view name) {
    return first_line(fmt::format("{}gid_attrs/{}/{}", folder_of(port, sysfs), name, index));
  };
  return {attribute("types") == "RoCE v2", attribute("ndevs")};
}

std::optional<double> rate_in_sysfs(const PortInfo& port, const std::string& interface,
                                    const std::string& sysfs) {
  if (port.ethernet) {
    const auto megabits =
        text::parse_unsigned(first_line(sysfs + "/class/net/" + interface + "/speed"));
    return megabits ? std::optional(static_cast<double>(*megabits) * 1e6) : std::nullopt;
  }
  // "56 Gb/sec (4X FDR)". The figure is before line coding, so the names are used.
  const std::string line = first_line(folder_of(port, sysfs) + "rate");
  std::string names = line.substr(line.find('(') + 1);
  std::erase_if(names, [](char letter) { return letter == ' ' || letter == ')'; });
  const auto rate = parse_rate(names);
  return rate && rate->known() ? std::optional(rate->bits_per_second()) : std::nullopt;
}

std::optional<double> bond_member_rate(const std::string& interface, const std::string& sysfs) {
  constexpr std::string_view kBelow = "lower_";
  const std::string folder = sysfs + "/class/net/" + interface;
  std::error_code missing;
  const bool is_bond = std::filesystem::exists(folder + "/bonding", missing);
  std::optional<double> fastest;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kBelow)) continue;
    const std::string below = name.substr(kBelow.size());
    fastest = std::max(fastest, is_bond ? rate_in_sysfs({.ethernet = true}, below, sysfs)
                                        : bond_member_rate(below, sysfs));
  }
  return fastest;
}

PortTraffic traffic_in_sysfs(const PortInfo& port, const std::string& interface,
                             const std::string& sysfs) {
  const std::string rdma = folder_of(port, sysfs) + "counters/";
  const std::string ethernet = sysfs + "/class/net/" + interface + "/statistics/";
  return {bytes_in(rdma + "port_xmit_data", rdma + "port_rcv_data", 4),
          port.ethernet ? bytes_in(ethernet + "tx_bytes", ethernet + "rx_bytes", 1) : std::nullopt,
          losses_in(folder_of(port, sysfs) + "hw_counters/")};
}

// NVIDIA's driver has this file. Its other lines are rules for single addresses.
std::optional<std::uint8_t> forced_class_in_sysfs(const PortInfo& port, const std::string& sysfs) {
  constexpr std::string_view kGlobal = "Global tclass=";
  std::ifstream file(
      fmt::format("{}/class/infiniband/{}/tc/{}/traffic_class", sysfs, port.device, port.port));
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(kGlobal)) continue;
    const auto value = text::parse_unsigned(text::trim(line.substr(kGlobal.size())));
    if (value && *value <= UINT8_MAX) return static_cast<std::uint8_t>(*value);
  }
  return std::nullopt;
}

std::optional<unsigned> numa_node_of(const std::string& device, const std::string& sysfs) {
  return text::parse_unsigned(
      first_line(sysfs + "/class/infiniband/" + device + "/device/numa_node"));
}

void pin_to(unsigned numa_node, const std::string& sysfs) {
  const std::string list =
      first_line(fmt::format("{}/devices/system/node/node{}/cpulist", sysfs, numa_node));
  const cpu_set_t allowed = allowed_cpus();
  cpu_set_t near;
  CPU_ZERO(&near);
  const text::CpuSet on_node = text::parse_cpu_list(list).value_or(text::CpuSet{});
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (on_node[cpu] && CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &near);
  }
  if (CPU_COUNT(&near) > 0) sched_setaffinity(0, sizeof near, &near);
}

unsigned usable_cpus() {
  const cpu_set_t allowed = allowed_cpus();
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

}  // namespace ibwarden::traffic
