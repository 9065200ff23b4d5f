#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

// The bits of SwitchCongestionSetting's control map, each of which makes some fields count.
enum CongestionFields : unsigned {
  victim_mask = 1,
  credit_mask = 2,
  marking_threshold = 4,
  credit_starvation = 8,
  marking_rate = 16
};

std::string read_port_mask(const yaml::Field& field) {
  std::array<unsigned char, 32> bytes{};
  const std::vector<IdRange> ports = field.word() == "all"
                                         ? std::vector<IdRange>{{1, kHighestPortNumber}}
                                         : field.ranges(kHighestPortNumber);
  for (const IdRange& range : ports) {
    for (auto port = range.first; port <= range.last; ++port) {
      bytes.at(bytes.size() - 1 - port / 8) |= 1U << port % 8;
    }
  }
  return fmt::format("0x{:02x}", fmt::join(bytes, ""));
}

std::optional<std::string> parse_delay_entry(std::string_view given) {
  const auto halves = text::split(given, ':');
  if (halves.size() != 2) return std::nullopt;
  const auto shift = text::parse_unsigned(halves[0]);
  const auto multiplier = text::parse_unsigned(halves[1]);
  if (!shift || !multiplier || *shift > 3 || *multiplier > 0x3fff) return std::nullopt;
  return fmt::format("{}:{}", *shift, *multiplier);
}

std::string read_delay_entries(const yaml::Field& field, std::size_t most) {
  std::vector<std::string> entries;
  for (const yaml::Field& item : field.words()) {
    entries.push_back(
        item.parsed(parse_delay_entry, "SHIFT:MULTIPLIER, up to 3:16383").value_or("0:0"));
  }
  if (field && (entries.empty() || entries.size() > most)) {
    field.reject(fmt::format("from 1 to {} entries", most));
  }
  return text::join(entries, ",");
}

void read_switch_congestion(yaml::Section& section, const FilePlace& place, Credits& credits) {
  unsigned control_map = 0;
  const auto set = [&](const char* key, const char* suffix, CongestionFields bit, auto read) {
    const yaml::Field field = section[key];
    if (!field) return;
    control_map |= bit;
    credits.settings.push_back({fmt::format("cc_sw_cong_setting_{}", suffix),
                                fmt::to_string(read(field)), "", field.key_place()});
  };
  const auto up_to = [](unsigned most) {
    return [most](const yaml::Field& field) { return field.number(0, most).value_or(0); };
  };
  set("threshold", "threshold", marking_threshold, up_to(15));
  set("min_packet_size", "packet_size", marking_threshold,
      [](const yaml::Field& field) { return (field.size(0, 255 * 64).value_or(0) + 63) / 64; });
  set("marking_rate", "marking_rate", marking_rate, up_to(0xffff));
  set("victim_ports", "victim_mask", victim_mask, read_port_mask);
  set("starvation_ports", "credit_mask", credit_mask, read_port_mask);
  set("starvation_threshold", "credit_starvation_threshold", credit_starvation, up_to(15));
  set("starvation_return_delay", "credit_starvation_return_delay", credit_starvation,
      [](const yaml::Field& field) { return read_delay_entries(field, 1); });
  if (control_map == 0) return;
  credits.settings.push_back(
      {"cc_sw_cong_setting_control_map", fmt::format("{:#x}", control_map), "", place});
}

// In steps of 1.024 us.
std::optional<unsigned> read_recovery_timer(const yaml::Field& field) {
  const auto time = field.duration();
  if (!time) return std::nullopt;
  const auto steps = (time->count() + 512) / 1024;
  if (steps < 1 || steps > 0xffff) return field.reject("a time from 1us to 67ms");
  return static_cast<unsigned>(steps);
}

void read_adapter_congestion(yaml::Section& section, const FilePlace& place, Policy& policy) {
  auto& settings = policy.credits.settings;
  unsigned control_map = 0;
  const auto set = [&](const char* suffix, std::optional<unsigned> value) {
    if (!value) return;
    for (const TrafficClass& traffic : policy.classes) {
      control_map |= 1U << number(traffic.sl);
      settings.push_back({fmt::format("cc_ca_cong_setting_{}", suffix),
                          fmt::format("{} {}", number(traffic.sl), *value), "", place});
    }
  };
  set("ccti_timer", read_recovery_timer(section["recovery_timer"]));
  set("ccti_increase", section["index_increase"].number(0, 255));
  set("ccti_min", section["index_min"].number(0, 255));
  set("trigger_threshold", section["trigger_threshold"].number(0, 255));
  if (control_map != 0) {
    settings.push_back(
        {"cc_ca_cong_setting_control_map", fmt::format("0x{:04x}", control_map), "", place});
  }
  if (const yaml::Field per = section["throttle"]) {
    if (per.word() != "qp" && per.word() != "sl") per.reject("qp or sl");
    settings.push_back({"cc_ca_cong_setting_port_control", per.word() == "sl" ? "0x0001" : "0x0000",
                        "", per.key_place()});
  }
  // OpenSM reads 1,023 bytes of a line.
  if (const yaml::Field delays = section["delays"]) {
    const std::string entries = read_delay_entries(delays, 128);
    if (entries.size() > 1000) delays.reject("fewer entries, to fit one line of opensm.conf");
    settings.push_back({"cc_cct", entries, "", delays.key_place()});
  }
}

}  // namespace

void read_congestion_control(const yaml::Field& field, Policy& policy) {
  if (!field) return;
  const bool is_on = field.value().is_map() || field.flag().value_or(false);
  policy.credits.settings.push_back(
      {"congestion_control", is_on ? "TRUE" : "FALSE", "", field.key_place()});
  if (!field.value().is_map()) return;
  yaml::Section section(field, "congestion_control");
  read_switch_congestion(section, field.key_place(), policy.credits);
  read_adapter_congestion(section, field.key_place(), policy);
  section.refuse_unknown_keys();
}

}  // namespace ibwarden::qos
