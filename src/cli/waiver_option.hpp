#pragma once

#include "arguments.hpp"
#include "catalogue.hpp"
#include "command.hpp"
#include "ibwarden/audit/waivers.hpp"

namespace ibwarden::cli {

inline Option waiver_option() {
  return {"--waivers", "FILE",
          "Known faults to leave out, as a table of: rule, node, port, reason, expires"};
}

// None without --waivers. Give them to audit::apply_waivers().
inline std::vector<audit::Waiver> load_waivers(const Arguments& arguments) {
  const auto file = arguments.text("--waivers");
  if (!file) return {};
  os::TextInput input = os::TextInput::open(*file, audit::kLargestWaiverFile);
  return audit::read_waivers(input, all_rules());
}

}  // namespace ibwarden::cli
