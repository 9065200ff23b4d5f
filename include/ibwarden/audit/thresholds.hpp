#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ibwarden::audit {

// A reading at or above its threshold is a warning. describe_thresholds() says what each one is.
struct Thresholds {
  double bit_error_rate = 1e-12;
  double hdr_bit_error_rate = 1e-14;
  double corrected_error_rate = 1e-5;
  double errors = 10;
  double recoveries = 3;
  double flaps = 3;
  double flaps_per_day = 1;
  double wait_ratio = 1;
  double waits_per_second = 1e5;
  double discards = 10;
  double receive_power_dbm = -10;  // a warning below it
  double nvidia_limit_factor = 1;
  double outlier_factor = 100;
  double climb_factor = 10;
  double module_celsius = 70;
};

// Takes "flaps=5". Throws Error.
void set_threshold(Thresholds& thresholds, std::string_view assignment);

// The defaults, with these assignments made. "ber" also sets "hdr-ber", so it is applied first.
Thresholds thresholds_with(std::vector<std::string> assignments);

// For each: "flaps=3: what it limits".
std::vector<std::string> describe_thresholds(const Thresholds& thresholds = {});

}  // namespace ibwarden::audit
