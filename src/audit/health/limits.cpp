#include <algorithm>
#include <chrono>

#include "ibwarden/audit/bit_error_limits.hpp"

namespace ibwarden::audit {
namespace {

struct LimitRow {
  bool has_ndr_chip;
  Speed speed;
  std::uint16_t fec_mode;
  double raw_on_copper;
  double raw_on_optics;
  double effective;
  double symbol;
};

// The figures are those of Field_BER_Thresholds.csv, V06, in NVIDIA's ufm_sdk_3.0. It calls the
// chips 7 nm and 16 nm, and only the first has rows for NDR.
constexpr std::array kLimitRows = std::to_array<LimitRow>({
    {true, Speed::ndr, 14, 1e-6, 1e-5, 1e-11, 1e-14},
    {true, Speed::ndr, 12, 1e-6, 1e-5, 1e-11, 1e-14},
    {true, Speed::ndr, 7, 1e-7, 1e-5, 1e-13, 1e-13},
    {true, Speed::hdr, 13, 1e-7, 1e-7, 1e-13, 1e-14},
    {true, Speed::hdr, 12, 1e-7, 1e-7, 1e-13, 1e-14},
    {true, Speed::hdr, 7, 1e-7, 1e-7, 1e-13, 1e-13},
    {true, Speed::edr, 3, 1e-12, 1e-12, 1e-13, 1e-13},
    {true, Speed::edr, 2, 1e-12, 1e-12, 1e-13, 1e-13},
    {true, Speed::edr, 0, 1e-13, 1e-13, 1e-13, 1e-13},
    {false, Speed::hdr, 13, 1e-5, 1e-5, 1e-13, 1e-13},
    {false, Speed::hdr, 12, 1e-5, 1e-5, 1e-13, 1e-13},
    {false, Speed::hdr, 7, 1e-5, 1e-5, 1e-13, 1e-13},
    {false, Speed::hdr, 3, 1e-5, 1e-5, 1e-13, 1e-13},
    {false, Speed::edr, 3, 1e-12, 1e-12, 1e-13, 1e-13},
    {false, Speed::edr, 2, 1e-9, 1e-9, 1e-13, 1e-13},
    {false, Speed::edr, 0, 1e-13, 1e-13, 1e-13, 1e-13},
});

bool has_ndr_chip(const Node& node, Speed speed) {
  // ConnectX-7 to -9, BlueField-3 and -4, and Quantum-2 and -3, by mstflint's tools_dev_types.c.
  constexpr std::array<std::uint16_t, 7> kDevices = {4129, 4131, 4133, 41692, 41695, 54002, 54004};
  return speed >= Speed::ndr || std::ranges::count(kDevices, node.device_id) != 0;
}

// The highest limits among the rows that `fits` accepts.
template <typename Fits>
ByStage<std::optional<double>> highest_limits(Medium medium, Fits fits) {
  ByStage<std::optional<double>> highest;
  for (const LimitRow& row : kLimitRows) {
    if (!fits(row)) continue;
    const ByStage<std::optional<double>> own{
        medium == Medium::copper ? row.raw_on_copper : row.raw_on_optics, row.effective,
        row.symbol};
    for (const ErrorStage stage : kErrorStages)
      highest[stage] = std::max(highest[stage], own[stage]);
  }
  return highest;
}

}  // namespace

LinkKind kind_of_link(const Snapshot& snapshot, PortRef port) {
  const Speed speed = snapshot.fabric.link_at(port).rate.speed;
  const LinkHealth& own = snapshot.link_health.at(port);
  LinkKind kind{has_ndr_chip(snapshot.fabric.node(port.node), speed), speed, own.fec_mode,
                own.medium};
  const LinkHealth* far = link_health_at(snapshot, snapshot.fabric.port(port).peer);
  if (far == nullptr) return kind;
  if (!kind.fec_mode) kind.fec_mode = far->fec_mode;
  if (kind.medium == Medium::unknown) kind.medium = far->medium;
  return kind;
}

BitErrorLimits limits_for(const LinkKind& kind) {
  const auto fits_speed = [&](const LimitRow& row) {
    return row.has_ndr_chip == kind.has_ndr_chip && row.speed == kind.speed;
  };
  const auto fits_mode = [&](const LimitRow& row) {
    return fits_speed(row) && row.fec_mode == kind.fec_mode;
  };
  if (const auto limits = highest_limits(kind.medium, fits_mode); limits.raw) {
    const bool medium_matters = limits != highest_limits(Medium::copper, fits_mode);
    return {limits, kind.medium != Medium::unknown || !medium_matters};
  }
  if (const auto limits = highest_limits(kind.medium, fits_speed); limits.raw) return {limits};
  auto limits = highest_limits(Medium::unknown, [](const LimitRow&) { return true; });
  // A faster link may be built for more raw errors than any row allows.
  if (kind.speed > Speed::ndr) limits.raw.reset();
  return {limits};
}

double least_climbing_rate(std::optional<double> limit) {
  constexpr double kOnAnyLink = 1e-7;
  return limit ? std::min(*limit / 10, kOnAnyLink) : kOnAnyLink;
}

double least_outlying_rate(std::optional<double> limit) {
  return limit ? *limit / 100 : least_climbing_rate(limit);
}

bool is_long_enough(const BitCounts& period, std::optional<double> limit) {
  const double errors_due = static_cast<double>(period.received) * limit.value_or(1) * kWarningPart;
  return std::chrono::milliseconds(period.milliseconds) >= std::chrono::minutes(10) &&
         errors_due >= kFewestBitErrors;
}

}  // namespace ibwarden::audit
