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
    {"ber", &Thresholds::bit_error_rate, 1e-30, 1, "errors for each bit, after error correction"},
    {"hdr-ber", &Thresholds::hdr_bit_error_rate, 1e-30, 1,
     "the same on HDR and faster links; setting ber sets it too"},
    {"corrected-ber", &Thresholds::corrected_error_rate, 1e-30, 1,
     "errors for each bit that error correction mended"},
    {"errors", &Thresholds::errors, 1, 1e18,
     "symbol errors, bad packets or uncorrectable blocks, where there is no rate"},
    {"recoveries", &Thresholds::recoveries, 1, 1e18, "times that a link retrained while up"},
    {"flaps", &Thresholds::flaps, 1, 1e18, "drops that both ends of a link counted"},
    {"flaps-per-day", &Thresholds::flaps_per_day, 1e-6, 1e18, "the same, since a baseline"},
    {"wait-ratio", &Thresholds::wait_ratio, 1e-6, 1e18,
     "ticks that a port waited, for each word that it sent"},
    {"waits", &Thresholds::waits_per_second, 1, 1e18,
     "ticks a second that it must also have waited"},
    {"discards", &Thresholds::discards, 1, 1e18, "packets dropped since a baseline"},
    {"rx-power", &Thresholds::receive_power_dbm, -40, 10,
     "the least light in dBm, for a module with no limit of its own"},
    {"ber-factor", &Thresholds::nvidia_limit_factor, 1e-6, 1e6,
     "multiplies NVIDIA's limits for the bit error rates of --link-health"},
    {"ber-outlier", &Thresholds::outlier_factor, 2, 1e30,
     "how many times the raw bit error rate of like links a link has"},
    {"ber-climb", &Thresholds::climb_factor, 2, 1e30,
     "how many times its own earlier raw bit error rate a link has"},
    {"celsius", &Thresholds::module_celsius, 1, 127, "the temperature of a module"},
}};

const ThresholdEntry& threshold_named(std::string name) {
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
  const ThresholdEntry& entry = threshold_named(text::lower(text::trim(sides[0])));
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
