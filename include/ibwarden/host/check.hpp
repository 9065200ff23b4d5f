#pragma once

#include <optional>
#include <string>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/host/inventory.hpp"
#include "ibwarden/qos/policy.hpp"

namespace ibwarden::host {

struct Expectations {
  std::optional<qos::Policy> policy;
  std::optional<std::string> min_firmware;  // wins over the policy's
};

// The host's devices as tables and JSON, and all that is wrong with them.
Report check(const Inventory& inventory, const Expectations& expectations);

}  // namespace ibwarden::host
