#pragma once

#include <chrono>

#include "ibwarden/audit/audit.hpp"
#include "ibwarden/audit/bit_error_limits.hpp"

namespace ibwarden::audit {

// One stage's bit error rate over some time.
struct MeasuredRate {
  double rate = 0;
  std::optional<std::chrono::milliseconds> period;  // absent: since the counters were cleared
  std::optional<std::uint64_t> errors;              // if the device counts them

  bool reaches(double limit) const {
    return errors.value_or(kFewestBitErrors) >= kFewestBitErrors && rate >= limit;
  }
};

// One end of a cable, with what it has received.
struct Receiver {
  PortRef port;
  LinkKind kind;
  BitErrorLimits limits;
  ByStage<std::optional<MeasuredRate>> rates;     // the rates to judge; `raw` is always set
  ByStage<std::optional<MeasuredRate>> lifetime;  // since the counters were cleared
  std::optional<double> earlier_raw_rate;
};

// Each cabled port whose rates are known. The limits have the user's factor in them.
std::vector<Receiver> receivers_of(const Snapshot& snapshot, const Options& options);

}  // namespace ibwarden::audit
