#include <algorithm>

#include "allotment.hpp"
#include "ibwarden/host/rules.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::host {
namespace {

std::string rate_words(const Port& port) {
  return port.rate ? with_bit_rate(*port.rate) : text::format_bit_rate(port.bits_per_second());
}

std::optional<std::string> faster_sibling(const Inventory& inventory, const Allotment& allotment,
                                          const Device& device, const Port& port) {
  const Port* fastest = &port;
  const Device* owner = nullptr;
  for (const Device& other : inventory.devices) {
    for (const Port& sibling : other.ports) {
      const bool shows_fallback =
          port.rate && sibling.rate && has_fallen_back(*port.rate, sibling.rate->speed);
      const ExpectedPorts* expected = allotment.expected_of(port);
      const ExpectedPorts* of_sibling = allotment.expected_of(sibling);
      const bool is_meant_to_differ =
          expected != nullptr && of_sibling != nullptr && expected != of_sibling;
      const bool is_like = are_like_adapters(device, other) &&
                           sibling.link_layer == port.link_layer && !is_meant_to_differ;
      if (other.is_software || !(is_like || shows_fallback)) continue;
      if (sibling.bits_per_second() <= fastest->bits_per_second()) continue;
      fastest = &sibling;
      owner = &other;
    }
  }
  if (owner == nullptr) return std::nullopt;
  return fmt::format("{} runs at {}", owner->name, rate_words(*fastest));
}

std::optional<std::string> higher_expected_rate(const Allotment& allotment, const Port& port) {
  const ExpectedPorts* expected = allotment.expected_of(port);
  if (expected == nullptr || port.reaches(expected->bits_per_second)) return std::nullopt;
  return text::format_bit_rate(expected->bits_per_second) + " is expected";
}

// An Ethernet port is the policy's concern only if that has a roce section.
std::optional<std::string> higher_policy_rate(const Expectations& expectations, const Port& port) {
  const auto& policy = expectations.policy;
  if (!policy || !policy->fabric.link_rate) return std::nullopt;
  if (!port.is_infiniband() && !policy->roce) return std::nullopt;
  const double wanted = *policy->fabric.link_rate;
  if (port.reaches(wanted)) return std::nullopt;
  return "the policy's link_rate is " + text::format_bit_rate(wanted);
}

}  // namespace

void check_rates(const Inventory& inventory, const Allotment& allotment,
                 const Expectations& expectations, Findings& findings) {
  for (const Device& device : inventory.devices) {
    for (const Port& port : device.ports) {
      if (device.is_software || port.state == "DOWN") continue;
      if (port.bits_per_second() == 0) {
        const bool is_asked =
            allotment.expected_of(port) != nullptr || higher_policy_rate(expectations, port);
        if (is_asked) {
          findings.lack_evidence("the port's rate", device.name, why_unknown(inventory));
        } else {
          findings.not_checked("the port's rate", device.name, why_unknown(inventory));
        }
        continue;
      }
      auto comparison = higher_expected_rate(allotment, port);
      if (!comparison) comparison = higher_policy_rate(expectations, port);
      if (!comparison) comparison = faster_sibling(inventory, allotment, device, port);
      if (!comparison && port.rate && has_lost_lanes(*port.rate)) {
        comparison = "a link of this speed has four lanes";
      }
      if (!comparison) continue;
      findings.add(rules::host_port_slow, place_of(device, port),
                   fmt::format("the port runs at {}; {}", rate_words(port), *comparison));
    }
  }
}

}  // namespace ibwarden::host
