#pragma once

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::audit {

// What makes links alike, as far as their bit errors go.
struct LinkKind {
  bool has_ndr_chip = false;  // or a later one, at the end that receives
  Speed speed = Speed::unknown;
  std::optional<std::uint16_t> fec_mode;
  Medium medium = Medium::unknown;

  auto operator<=>(const LinkKind&) const = default;
};

// The port must have link health and a cable. If it does not report its FEC mode or medium, the
// other end's value is used.
LinkKind kind_of_link(const Snapshot& snapshot, PortRef port);

// The bit error rates that are an error. Half of each is a warning.
struct BitErrorLimits {
  ByStage<std::optional<double>> error;
  bool is_exact = false;  // if not, each limit is the highest that might apply
};

BitErrorLimits limits_for(const LinkKind& kind);

inline constexpr double kWarningPart = 0.5;
// A link within its specification has occasional errors, and one or two are too few to give a rate.
inline constexpr unsigned kFewestBitErrors = 3;

// A rate that has climbed is not reported while it is below this. NVIDIA calls a tenth of a limit
// normal.
double least_climbing_rate(std::optional<double> limit);
// A raw rate that is far above the rate of similar links is not reported while it is below this.
double least_outlying_rate(std::optional<double> limit);

// Whether a period without errors would show that a link keeps to the limit. Errors come in bursts,
// so the period must last at least ten minutes, and long enough for a link at the warning level to
// count a few errors.
bool is_long_enough(const BitCounts& period, std::optional<double> limit);

}  // namespace ibwarden::audit
