#include <algorithm>

#include "ibwarden/text/cpu_list.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "readers.hpp"

namespace ibwarden::host {
namespace {

struct Cpus {
  text::CpuSet set;
  std::string list;
};

std::optional<Cpus> parse_cpu_list(std::string_view content) {
  const auto set = text::parse_cpu_list(content);
  if (!set) return std::nullopt;
  return Cpus{*set, std::string(content)};
}

// "16.0 GT/s PCIe", or "8 GT/s".
std::optional<double> parse_gigatransfers(std::string_view content) {
  const std::size_t unit = content.find(" GT/s");
  const auto value = text::parse_decimal(content.substr(0, unit));
  return unit != std::string_view::npos && value > 0.0 ? value : std::nullopt;
}

PcieLink read_link(const Folder& function, const std::string& which) {
  PcieLink link{function.parsed(which + "_link_speed", parse_gigatransfers),
                function.number(which + "_link_width", 32)};
  if (link.lanes == 0U) link.lanes.reset();
  return link;
}

std::optional<Cpus> read_local_cpus(const Sources& sources, std::optional<unsigned> node) {
  auto local = (sources.device / "device").parsed("local_cpulist", parse_cpu_list);
  if (local || !node || !sources.sys) return local;
  return sources.sys->parsed(fmt::format("devices/system/node/node{}/cpulist", *node),
                             parse_cpu_list);
}

std::optional<Interrupts> read_interrupts(const Sources& sources, std::optional<unsigned> node) {
  const auto local = read_local_cpus(sources, node);
  if (!local || !sources.proc) return std::nullopt;
  Interrupts interrupts{.local_cpus = local->list};
  for (const unsigned irq : (sources.device / "device/msi_irqs").numbers()) {
    const Folder folder = *sources.proc / "irq" / std::to_string(irq);
    auto serving = folder.parsed("effective_affinity_list", parse_cpu_list);
    if (!serving) serving = folder.parsed("smp_affinity_list", parse_cpu_list);
    if (!serving) continue;
    ++interrupts.read;
    if ((serving->set & local->set).none()) interrupts.remote.push_back(irq);
  }
  return interrupts.read == 0 ? std::nullopt : std::optional(interrupts);
}

std::optional<std::string> read_pci_address(const Folder& function) {
  const std::string uevent = function.text("uevent").value_or("");
  for (const std::string_view line : text::split(uevent, '\n')) {
    if (line.starts_with("PCI_SLOT_NAME=")) return std::string(line.substr(line.find('=') + 1));
  }
  return function.link_name();
}

// The first bridge above a function shows the function's own link.
void read_upstream(const Folder& function, PciFunction& pci) {
  constexpr int kDeepestTree = 16;
  Folder bridge = function / "../..";
  for (int depth = 0; depth < kDeepestTree; ++depth, bridge = bridge / "..") {
    const PcieLink link = read_link(bridge, "current");
    if (!link.known()) return;
    if (pci.upstream.known() && pci.upstream.bits_per_second() <= link.bits_per_second()) continue;
    pci.upstream = link;
    pci.upstream_address = read_pci_address(bridge);
  }
}

}  // namespace

double PcieLink::bits_per_second() const {
  const double speed = gigatransfers.value();
  const double coding = speed <= 5 ? 8.0 / 10 : speed <= 32 ? 128.0 / 130 : 242.0 / 256;
  return speed * 1e9 * coding * lanes.value();
}

std::optional<PciFunction> read_pci_function(const Sources& sources) {
  const Folder function = sources.device / "device";
  if (!function.exists()) return std::nullopt;
  PciFunction pci{.address = read_pci_address(function),
                  .physical_function = (function / "physfn").link_name(),
                  .virtual_functions = function.number("sriov_numvfs"),
                  .most_virtual_functions = function.number("sriov_totalvfs")};
  if (function.text("numa_node").value_or("-1") != "-1") {
    pci.numa_node = function.number("numa_node");
  }
  pci.interrupts = read_interrupts(sources, pci.numa_node);
  pci.is_virtual = pci.physical_function || (function / "physfn").exists();
  if (pci.is_virtual) return pci;  // it has no link of its own
  pci.link = read_link(function, "current");
  pci.capability = read_link(function, "max");
  pci.slot = read_link(function / "..", "max");
  read_upstream(function, pci);
  return pci;
}

}  // namespace ibwarden::host
