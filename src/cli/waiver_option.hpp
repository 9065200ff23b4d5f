#pragma once

#include "arguments.hpp"
#include "catalogue.hpp"
#include "command.hpp"
#include "ibwarden/audit/waivers.hpp"

namespace ibwarden::cli {

inline Option waiver_option() {
  return {"--waivers", "FILE",
          "Leave out the known faults in this table, whose columns are: rule, node, port, reason, "
          "expires"};
}

// The waivers for audit::apply_waivers(). Empty without --waivers.
inline std::vector<audit::Waiver> load_waivers(const Arguments& arguments) {
  const auto file = arguments.text("--waivers");
  if (!file) return {};
  os::TextInput input = os::TextInput::open(*file, audit::kLargestWaiverFile);
  return audit::read_waivers(input, all_rules());
}

}  // namespace ibwarden::cli
