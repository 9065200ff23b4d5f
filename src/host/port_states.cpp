#include <algorithm>

#include "allotment.hpp"
#include "ibwarden/host/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::host {
namespace {

bool has_active_port(const Device& device) {
  return std::ranges::any_of(device.ports, &Port::is_active);
}

// For a virtual function's inactive port, evidence that the cable is sound, if there is any. A
// guest does not see the parent, or even that it has one, but its function still shows the parent's
// link.
std::optional<std::string> sign_of_a_sound_cable(const Inventory& inventory, const Device& device,
                                                 const Port& port) {
  if (const Device* parent = parent_of(inventory, device)) {
    const auto same = std::ranges::find(parent->ports, port.number, &Port::number);
    const bool is_up = same != parent->ports.end() ? same->is_active() : has_active_port(*parent);
    if (!is_up) return std::nullopt;
    return fmt::format("its parent port on {} is up", parent->name);
  }
  const bool looks_virtual = port.is_infiniband() || (device.pci && device.pci->is_virtual);
  if (!looks_virtual || port.state != "DOWN" || port.physical_state != "LinkUp")
    return std::nullopt;
  return "its parent port has a link";
}

Finding& add_virtual_port(const Device& device, const Port& port, const std::string& sign,
                          Findings& findings) {
  const char* fix =
      port.link_layer == "Ethernet"
          ? "bring the function's interface up, and look at its link state in 'ip link show' of "
            "the parent's interface"
          : "see that the function has a node GUID and a port GUID, that its link state follows "
            "the parent's, and that the subnet manager supports virtual ports";
  return findings.add(rules::host_port_down, place_of(device, port),
                      fmt::format("the virtual function's port is {}, but {}",
                                  port.state == "DOWN" ? "down" : "not active", sign),
                      fix);
}

void check_inactive_port(const Inventory& inventory, const Allotment& allotment,
                         const Device& device, const Port& port, Findings& findings) {
  const bool is_down = port.state == "DOWN" || port.state == "ACTIVE_DEFER";
  const Severity severity =
      std::ranges::any_of(inventory.devices, has_active_port) ? Severity::warning : Severity::error;
  if (const auto sign = sign_of_a_sound_cable(inventory, device, port)) {
    add_virtual_port(device, port, *sign, findings).severity = is_down ? severity : Severity::error;
  } else if (!is_down) {
    findings.add(rules::host_no_manager, place_of(device, port, port.state.value()),
                 "the link is up, but no subnet manager has made the port active");
  } else if (allotment.is_spare(port)) {
    findings
        .add(rules::host_port_down, place_of(device, port),
             "the port is down, but it is not one of those expected, and shows no sign of use",
             "nothing needs doing, unless this port should be in use")
        .severity = Severity::info;
  } else {
    findings
        .add(rules::host_port_down, place_of(device, port),
             fmt::format("the port is down ({})", port.physical_state.value_or("cause unknown")))
        .severity = severity;
  }
}

void check_port_counters(const Device& device, const Port& port, Findings& findings) {
  if (const std::string errors = error_counts(port); !errors.empty()) {
    findings.add(rules::host_port_errors, place_of(device, port, errors),
                 "errors have been counted since the counters were last cleared");
  }
  std::vector<std::string> stopped;
  for (const CounterReading& counter : port.counters) {
    if (counter.saturated && !counter.counts_errors) stopped.push_back(counter.name);
  }
  if (stopped.empty()) return;
  findings.not_checked(text::listed(stopped), device.name,
                       "a saturated counter has stopped, so the true count is not known");
}

}  // namespace

const Device* parent_of(const Inventory& inventory, const Device& device) {
  if (!device.pci || !device.pci->physical_function) return nullptr;
  const auto parent = std::ranges::find_if(inventory.devices, [&](const Device& other) {
    return &other != &device && other.pci && other.pci->address == device.pci->physical_function;
  });
  return parent == inventory.devices.end() ? nullptr : &*parent;
}

void check_port_state(const Inventory& inventory, const Allotment& allotment, const Device& device,
                      const Port& port, Findings& findings) {
  if (!port.state) {
    findings.lack_evidence("the port state", device.name, why_unknown(inventory));
  } else if (!port.is_active() || (port.is_infiniband() && port.sm_lid == 0U)) {
    check_inactive_port(inventory, allotment, device, port, findings);
  }
  check_port_counters(device, port, findings);
}

}  // namespace ibwarden::host
