#include "ibwarden/audit/thresholds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

struct ThresholdEntry {
  std::string_view name;
  double Thresholds::* member;
  double least;
  double most;
  std::string_view meaning;
};

constexpr std::array<ThresholdEntry, 15> kThresholdEntries = {{
    {"ber", &Thresholds::bit_error_rate, 1e-30, 1, "the bit error rate after error correction"},
    {"hdr-ber", &Thresholds::hdr_bit_error_rate, 1e-30, 1,
     "the same rate on HDR and faster links, which follows ber if only ber is set"},
    {"corrected-ber", &Thresholds::corrected_error_rate, 1e-30, 1,
     "the rate of bit errors that error correction repaired"},
    {"errors", &Thresholds::errors, 1, 1e18,
     "the total of symbol errors, bad packets or uncorrectable blocks, if there is only one "
     "reading"},
    {"recoveries", &Thresholds::recoveries, 1, 1e18, "times that a link retrained while up"},
    {"flaps", &Thresholds::flaps, 1, 1e18, "times that a link went down, as counted at both ends"},
    {"flaps-per-day", &Thresholds::flaps_per_day, 1e-6, 1e18,
     "times a day that a link went down since the baseline"},
    {"wait-ratio", &Thresholds::wait_ratio, 1e-6, 1e18,
     "PortXmitWait ticks for each 4-byte word sent, at which a port is congested"},
    {"waits", &Thresholds::waits_per_second, 1, 1e18,
     "PortXmitWait ticks a second that a congested port must also reach"},
    {"discards", &Thresholds::discards, 1, 1e18, "packets dropped since a baseline"},
    {"rx-power", &Thresholds::receive_power_dbm, -40, 10,
     "the lowest receive power in dBm, for a module with no limit of its own"},
    {"ber-factor", &Thresholds::nvidia_limit_factor, 1e-6, 1e6,
     "multiplies NVIDIA's limits for the bit error rates of --link-health"},
    {"ber-outlier", &Thresholds::outlier_factor, 2, 1e30,
     "the factor by which a link's raw bit error rate exceeds the rate of similar links"},
    {"ber-climb", &Thresholds::climb_factor, 2, 1e30,
     "the factor by which a link's raw bit error rate exceeds its own earlier rate"},
    {"celsius", &Thresholds::module_celsius, 1, 127,
     "the temperature of a cable's module, in degrees Celsius"},
}};

ThresholdEntry threshold_named(std::string name) {
  std::ranges::replace(name, '_', '-');
  const auto* found = std::ranges::find(kThresholdEntries, name, &ThresholdEntry::name);
  if (found != kThresholdEntries.end()) return *found;
  std::vector<std::string> known;
  known.reserve(kThresholdEntries.size());
  for (const ThresholdEntry& entry : kThresholdEntries) known.emplace_back(entry.name);
  const auto meant = text::nearest(name, known);
  throw Error(fmt::format("there is no threshold '{}'", name),
              meant ? fmt::format("did you mean '{}'?", *meant)
                    : "give one of " + text::listed(known, "or"));
}

}  // namespace

void set_threshold(Thresholds& thresholds, std::string_view assignment) {
  const auto sides = text::split(assignment, '=');
  if (sides.size() != 2) {
    throw Error(fmt::format("'{}' does not set a threshold", assignment),
                "write NAME=VALUE, such as ber=1e-14");
  }
  const ThresholdEntry entry = threshold_named(text::lower(text::trim(sides[0])));
  const std::string_view digits = text::trim(sides[1]);
  double value = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value);
  const bool in_range = value >= entry.least && value <= entry.most;
  if (failure != std::errc() || end != digits.end() || !in_range) {
    throw Error(fmt::format("the threshold {} cannot be '{}'", entry.name, digits),
                fmt::format("give a number from {:g} to {:g}, such as {:g}", entry.least,
                            entry.most, Thresholds().*entry.member));
  }
  thresholds.*entry.member = value;
  if (entry.member == &Thresholds::bit_error_rate) thresholds.hdr_bit_error_rate = value;
}

Thresholds thresholds_with(std::vector<std::string> assignments) {
  std::ranges::stable_partition(assignments, [](std::string_view assignment) {
    return text::equal_ignoring_case(text::trim(assignment.substr(0, assignment.find('='))), "ber");
  });
  Thresholds thresholds;
  for (const std::string& assignment : assignments) set_threshold(thresholds, assignment);
  return thresholds;
}

std::vector<std::string> describe_thresholds(const Thresholds& thresholds) {
  std::vector<std::string> lines;
  lines.reserve(kThresholdEntries.size());
  for (const ThresholdEntry& entry : kThresholdEntries) {
    lines.push_back(
        fmt::format("{}={:g}: {}", entry.name, thresholds.*entry.member, entry.meaning));
  }
  return lines;
}

}  // namespace ibwarden::audit
