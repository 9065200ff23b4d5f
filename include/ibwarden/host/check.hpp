#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/host/inventory.hpp"
#include "ibwarden/qos/policy.hpp"

namespace ibwarden::host {

// So many ports of one link layer, each active at this rate or above.
struct ExpectedPorts {
  enum class Layer : std::uint8_t { unsaid, infiniband, ethernet };

  unsigned count = 0;
  double bits_per_second = 0;
  Layer layer = Layer::unsaid;
};

// "8x400Gbit", or "8x400Gbit:ib,2x100Gbit:eth". Nothing if it is not like that.
std::optional<std::vector<ExpectedPorts>> parse_expected_ports(std::string_view text);

struct Expectations {
  std::optional<qos::Policy> policy;
  std::optional<std::string> min_firmware;  // wins over the policy's
  std::vector<ExpectedPorts> ports;
  std::vector<std::string> ignored_rules;  // as for ignore_rules()
};

// The host's devices as tables and JSON, and all that is wrong with them.
Report check(const Inventory& inventory, const Expectations& expectations);

// Makes the findings of these rules information. Throws Error for a rule that is not a host's.
void ignore_rules(const std::vector<std::string>& names, Report& report);

// The warnings and errors on one printable line that is short enough for a drain reason. It starts
// with "ok" only if the exit status is 0.
std::string as_line(const Report& report);

}  // namespace ibwarden::host
