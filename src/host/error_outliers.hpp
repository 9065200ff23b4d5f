#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::host {

// One reading of a counter that a bad cable raises.
struct ErrorCount {
  PortPlace place;
  std::string position;  // alike on like hosts: "mlx5_3/1"
  std::size_t counter = 0;
  std::uint64_t value = 0;
};

// From one host's report. Throws Error if that is not as `host check` writes it.
std::vector<ErrorCount> error_counts_in(const std::string& host, const text::Json& report);

void find_error_outliers(const std::vector<ErrorCount>& counts, Report& report);

}  // namespace ibwarden::host
