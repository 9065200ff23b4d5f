#include <algorithm>

#include "allotment.hpp"
#include "ibwarden/host/rules.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::host {
namespace {

void check_mtu(const Inventory& inventory, const Device& device, const Port& port, unsigned wanted,
               Findings& findings) {
  if (device.is_iwarp || port.state == "DOWN") return;
  const Interface* interface = nullptr;
  if (device.is_roce(port) && !port.interfaces.empty()) interface = &port.interfaces.front();
  std::optional<unsigned> mtu = port.mtu;
  if (!mtu && interface != nullptr && interface->mtu) mtu = qos::rdma_mtu_within(*interface->mtu);
  if (!mtu) return findings.lack_evidence("the MTU", device.name, why_unknown(inventory));
  if (*mtu >= wanted) return;
  findings.add(rules::host_mtu_low, place_of(device, port),
               fmt::format("the MTU is {} bytes, but the policy asks for {}", *mtu, wanted),
               interface == nullptr ? ""
                                    : fmt::format("raise the MTU of {} to {} or more",
                                                  interface->name, wanted + qos::kRoceHeaders));
}

double fastest_port(const Device& device) {
  double fastest = 0;
  for (const Port& port : device.ports) {
    fastest = std::max(fastest, port.bits_per_second());
  }
  return fastest;
}

bool is_below(const PcieLink& link, const PcieLink& other) {
  return link.known() && other.known() &&
         (link.lanes < other.lanes || link.gigatransfers < other.gigatransfers);
}

void check_pcie(const Inventory& inventory, const Device& device, Findings& findings) {
  const PciFunction pci = device.pci.value_or(PciFunction{});
  if (pci.is_virtual) return;
  if (!pci.link.known() || !pci.capability.known()) {
    findings.not_checked("the PCIe link", device.name, why_unknown(inventory));
  }
  if (!pci.link.known()) return;
  const double needed = fastest_port(device);
  const auto with_rate = [](const PcieLink& link) {
    return fmt::format("{} ({})", to_string(link), text::format_bit_rate(link.bits_per_second()));
  };
  if (is_below(pci.link, pci.capability)) {
    std::string message = fmt::format("PCIe runs {}; the adapter can run {}", with_rate(pci.link),
                                      with_rate(pci.capability));
    if (is_below(pci.slot, pci.capability)) message += ", and its slot only " + to_string(pci.slot);
    if (pci.link.bits_per_second() < needed) {
      message += "; that is too narrow for the port's " + text::format_bit_rate(needed);
    }
    findings.add(rules::host_pcie_degraded, place_of(device, pci.address.value_or("")), message);
  }
  if (pci.upstream.known() &&
      pci.upstream.bits_per_second() < std::min(needed, pci.link.bits_per_second())) {
    findings.add(rules::host_pcie_degraded, place_of(device, pci.upstream_address.value_or("")),
                 fmt::format("the PCIe switch above the adapter has a link of {}, which is too "
                             "narrow for the port's {}",
                             with_rate(pci.upstream), text::format_bit_rate(needed)),
                 "reseat the card or its riser, and check the BIOS's link settings");
  }
  const PcieLink& best = pci.capability.known() ? pci.capability : pci.link;
  if (best.bits_per_second() < needed) {
    findings.add(rules::host_pcie_narrow, place_of(device, pci.address.value_or("")),
                 fmt::format("PCIe {} is too narrow for the port's {}", with_rate(best),
                             text::format_bit_rate(needed)));
  }
}

void check_interrupts(const Inventory& inventory, const Device& device, Findings& findings) {
  if (!device.pci || !device.pci->interrupts) {
    return findings.not_checked("the interrupts", device.name, why_unknown(inventory));
  }
  const Interrupts& interrupts = *device.pci->interrupts;
  if (interrupts.remote.empty()) return;
  findings.add(rules::host_remote_interrupts,
               place_of(device, "IRQ " + text::ranges(interrupts.remote)),
               fmt::format("{} of {} are served only by CPUs outside the adapter's NUMA node",
                           interrupts.remote.size(), text::counted(interrupts.read, "interrupt")),
               fmt::format("write {} to /proc/irq/N/smp_affinity_list for each of these IRQs, and "
                           "keep irqbalance from moving them",
                           interrupts.local_cpus));
}

void check_modules(const Inventory& inventory, Report& report) {
  if (!inventory.missing_modules) {
    report.not_checked.push_back({"kernel modules", why_unknown(inventory)});
    return;
  }
  for (const std::string& module : *inventory.missing_modules) {
    report
        .add(rules::host_missing_module, {FilePlace{"/sys/module/" + module}},
             module + " is not loaded")
        .fix = "modprobe " + module;
  }
  Places adapters;
  for (const std::string& address : inventory.driverless_adapters) {
    adapters.emplace_back(FilePlace{"/sys/bus/pci/devices/" + address});
  }
  if (adapters.empty()) return;
  report.add(rules::host_missing_module, adapters, "an InfiniBand adapter has no RDMA device").fix =
      "load its driver, such as mlx5_ib; if that is loaded, read dmesg";
}

void check_access(const Inventory& inventory, Findings& findings) {
  if (inventory.is_copy) {
    findings.report().not_checked.push_back(
        {"locked memory and device permissions", "a copy of /sys does not hold them"});
  }
  if (!inventory.access) return;
  const Access& access = *inventory.access;
  if (access.locked_memory && *access.locked_memory < access.memory / 2) {
    findings.report().add(rules::host_locked_memory, {},
                          fmt::format("locked memory is limited to {} KiB (ulimit -l)",
                                      text::with_commas(*access.locked_memory / os::kKiB)));
  }
  for (const Problem& problem : access.device_files) {
    findings.add(rules::host_permissions, problem.where, "a device file " + problem.cause);
  }
}

}  // namespace

std::string why_unknown(const Inventory& inventory) {
  return inventory.is_copy ? "the saved copy does not include this information"
                           : "the kernel does not report it";
}

Report check(const Inventory& inventory, const Expectations& expectations) {
  Report report;
  Findings findings(report);
  describe(inventory, report);
  if (inventory.devices.empty()) report.add(rules::host_no_device, {}, "there is no RDMA device");
  const Allotment allotment(inventory, expectations.ports);
  allotment.report_to(findings);
  for (const std::string& name : inventory.unreadable_devices) {
    findings.lack_evidence("the ports", name, "the device's symbolic link in sysfs leads nowhere");
  }
  const auto& policy = expectations.policy;
  for (const Device& device : inventory.devices) {
    if (device.ports.empty())
      findings.lack_evidence("the ports", device.name, why_unknown(inventory));
    for (const Port& port : device.ports) {
      check_port_state(inventory, allotment, device, port, findings);
      if (!policy || !policy->fabric.mtu) continue;
      check_mtu(inventory, device, port, *policy->fabric.mtu, findings);
    }
    if (device.is_software) continue;
    check_pcie(inventory, device, findings);
    check_interrupts(inventory, device, findings);
  }
  check_rates(inventory, allotment, expectations, findings);
  check_firmware(inventory, expectations, findings);
  check_modules(inventory, report);
  check_access(inventory, findings);
  if (policy) check_roce(inventory, *policy, findings);
  ignore_rules(expectations.ignored_rules, report);
  findings.finish();
  report.not_checked.insert(report.not_checked.end(), inventory.unread.begin(),
                            inventory.unread.end());
  for (Finding& finding : report.findings) name_host(inventory.host, finding.where);
  return report;
}

void ignore_rules(const std::vector<std::string>& names, Report& report) {
  for (const std::string& name : names) {
    if (std::ranges::count(rules::kHostRules, name, &Rule::name) == 0) {
      throw Error(fmt::format("'{}' is not a rule of host check", name),
                  "write it like host.remote-interrupts; 'ibwarden explain' lists them");
    }
    for (Finding& finding : report.findings) {
      if (finding.rule == name) finding.severity = Severity::info;
    }
  }
}

}  // namespace ibwarden::host
