#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "readers.hpp"

namespace ibwarden::host {
namespace {

template <typename T>
Reading<T> reading_of(std::optional<T> value, const Sources& sources, const std::string& file) {
  if (value) return {std::move(value)};
  return {.why = sources.is_live ? "cannot read " + file
                                 : "the saved copy does not include this information"};
}

// The kernel keeps RDMA-CM's defaults whether or not configfs has a folder for the device, so
// making one and removing it again changes nothing.
void read_rdma_cm_defaults(const Sources& sources, const Device& device, const Port& port,
                           RoceSettings& settings) {
  const Folder folder =
      sources.sys.value_or(sources.device) / "kernel/config/rdma_cm" / device.name;
  const bool made = sources.is_live && mkdir(folder.path().c_str(), 0755) == 0;
  const Folder own = folder / "ports" / to_string(port.number);
  settings.default_mode = reading_of(own.text("default_roce_mode"), sources, folder.path());
  settings.default_tos = reading_of(own.number("default_roce_tos", 255), sources, folder.path());
  if (made) rmdir(folder.path().c_str());
}

// The physical ports below a VLAN or a bond.
void find_wires(const Sources& sources, const std::string& name, unsigned depth,
                std::set<std::string>& wires) {
  constexpr unsigned kDeepestStack = 4;
  constexpr std::string_view kLower = "lower_";
  bool is_lowest = true;
  for (const std::string& entry : sources.interface(name).names()) {
    if (!entry.starts_with(kLower) || depth == kDeepestStack) continue;
    is_lowest = false;
    find_wires(sources, entry.substr(kLower.size()), depth + 1, wires);
  }
  if (is_lowest) wires.insert(name);
}

Reading<Priorities> read_enabled_priorities(const Sources& sources, const Folder& folder) {
  Priorities enabled;
  for (unsigned priority = 0; priority < qos::kEthernetPriorities; ++priority) {
    const auto flag = folder.number(std::to_string(priority), 1);
    if (!flag) return reading_of<Priorities>(std::nullopt, sources, folder.path());
    if (*flag == 1) enabled.insert(priority);
  }
  return {enabled};
}

// NVIDIA's own driver has these in sysfs. The kernel's mlx5 has only the DSCP, in debugfs.
void read_ecn(const Sources& sources, EthernetPort& wire) {
  const Folder interface = sources.interface(wire.name);
  const Folder notifying = interface / "ecn/roce_np";
  if (notifying.exists()) {
    wire.ecn_notifying = read_enabled_priorities(sources, notifying / "enable");
    wire.ecn_reacting = read_enabled_priorities(sources, interface / "ecn/roce_rp/enable");
    wire.cnp_dscp_file = fmt::format("/sys/class/net/{}/ecn/roce_np/cnp_dscp", wire.name);
    wire.cnp_dscp = reading_of(notifying.number("cnp_dscp", 63), sources, wire.cnp_dscp_file);
    wire.cnp_priority = reading_of(notifying.number("cnp_802p_prio", 7), sources, notifying.path());
    return;
  }
  const std::string why = sources.is_live ? "its driver has no such setting"
                                          : "the saved copy does not include this information";
  wire.ecn_notifying = wire.ecn_reacting = {.unsupported = sources.is_live, .why = why};
  wire.cnp_dscp = wire.cnp_priority = {.unsupported = sources.is_live, .why = why};
  const auto address = (interface / "device").link_name();
  if (!sources.sys || !address || (interface / "device/driver").link_name() != "mlx5_core" ||
      (interface / "device/physfn").exists()) {
    return;
  }
  const std::string file = fmt::format("kernel/debug/mlx5/{}/cc_params/np_cnp_dscp", *address);
  wire.cnp_dscp_file = "/sys/" + file;
  wire.cnp_dscp = reading_of(sources.sys->number(file, 63), sources, wire.cnp_dscp_file);
}

}  // namespace

RoceSettings read_roce_settings(const Sources& sources, const Device& device, const Port& port) {
  RoceSettings settings;
  read_rdma_cm_defaults(sources, device, port, settings);
  std::set<std::string> names;
  for (const Interface& interface : port.interfaces) find_wires(sources, interface.name, 0, names);
  for (const std::string& name : names) {
    EthernetPort wire{.name = name};
    wire.dscp_map.why = wire.pfc.why = wire.ets.why =
        "the saved copy does not include this information";
    if (sources.is_live) read_dcb(wire);
    read_ecn(sources, wire);
    settings.wires.push_back(std::move(wire));
  }
  return settings;
}

}  // namespace ibwarden::host
