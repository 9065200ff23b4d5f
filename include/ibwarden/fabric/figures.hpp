#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ibwarden/fabric/charts.hpp"

// What a report gives to the metrics. A figure that is not known is absent, and gets no series.
namespace ibwarden {

// Shares are from 0 to 1.
struct ClassFigures {
  std::string name;
  unsigned sl = 0;
  std::optional<double> expected_share;    // by the policy
  std::optional<double> measured_share;    // with all classes sending
  std::optional<double> guaranteed_share;  // the least that the tables give
  // Under load.
  std::optional<FractionalSeconds> median_round_trip;
  std::optional<FractionalSeconds> p99_round_trip;
};

struct TestFigures {
  std::string test;
  std::uint32_t message_bytes = 0;
  std::optional<double> bytes_per_second;
  std::optional<FractionalSeconds> median_latency;
  std::optional<FractionalSeconds> p99_latency;
};

}  // namespace ibwarden
