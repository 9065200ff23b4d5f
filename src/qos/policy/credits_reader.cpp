#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "policy/credit_keys.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

// Only powers of two exist, so a time goes to the nearest by ratio.
std::optional<unsigned> read_time_code(const yaml::Field& field, const CreditKey& key) {
  const bool can_be_off = key.kind == CreditKey::Kind::lifetime;
  if (can_be_off && (field.word() == "off" || field.word() == "infinite")) return kLifetimeOff;
  const auto time = text::parse_duration(field.value().text);
  if (time && time->count() > 0) {
    const auto code = std::lround(std::log2(static_cast<double>(time->count()) / 4096));
    if (code >= 0 && code <= key.most) return static_cast<unsigned>(code);
  }
  const auto raw = text::parse_unsigned(field.value().text);
  return field.reject(fmt::format(
      "a time with its unit, from 4us to {}{}{}", text::format_duration(time_of_code(key.most)),
      can_be_off ? ", or off" : "",
      raw && *raw <= key.most
          ? fmt::format(" (OpenSM's code {} is {})", field.value().text,
                        text::format_duration(time_of_code(static_cast<unsigned>(*raw))))
          : ""));
}

void read_credit_key(const yaml::Field& field, const CreditKey& key, Credits& credits) {
  if (!field) return;
  const bool is_count = key.kind == CreditKey::Kind::count;
  const auto code = is_count ? field.number(0, key.most) : read_time_code(field, key);
  if (!code) return;
  CreditSetting setting{std::string(key.name), std::to_string(*code), "", field.key_place()};
  if (!is_count) setting.meaning = text::format_duration(time_of_code(*code));
  if (key.kind == CreditKey::Kind::lifetime) {
    setting.value = fmt::format("0x{:02x}", *code);
    if (*code == kLifetimeOff) setting.meaning = "off";
  }
  credits.settings.push_back(std::move(setting));
}

void read_operational_vls(yaml::Section& section, Credits& credits) {
  const yaml::Field field = section["operational_vls"];
  credits.operational_vls = field.one_of({1, 2, 4, 8, 15});
  if (const auto lanes = credits.operational_vls) {
    const unsigned code = *lanes == 15 ? 5 : static_cast<unsigned>(std::bit_width(*lanes));
    credits.settings.push_back({"max_op_vls", std::to_string(code),
                                "at most " + text::counted(*lanes, "data lane"),
                                field.key_place()});
  }
  for (const yaml::Field& code : section.take(
           [](const yaml::Field& one) { return yaml::folded(one.key()) == "max_op_vls"; })) {
    code.problems().add(code.key_place(), "OpenSM's max_op_vls is a code, in which 3 means 4 lanes",
                        "write 'operational_vls' with the number of data lanes");
  }
}

std::optional<double> parse_metres(std::string_view given) {
  const std::string length = text::lower(text::trim(given));
  for (const auto& [unit, metres] : {std::pair("km", 1000.0), std::pair("m", 1.0)}) {
    if (!length.ends_with(unit)) continue;
    const auto count = text::parse_decimal(length.substr(0, length.rfind(unit)));
    return count && *count * metres <= 1e7 ? std::optional(*count * metres) : std::nullopt;
  }
  return std::nullopt;
}

bool mentions_lane_credits(const yaml::Value& value) {
  return names_per_lane_credits(value.text) ||
         std::ranges::any_of(value.items, mentions_lane_credits);
}

bool is_lane_key(const yaml::Field& field) {
  const std::string key = yaml::folded(field.key());
  const std::size_t digits = key.starts_with("vl_") ? 3 : key.starts_with("vl") ? 2 : 0;
  return text::parse_unsigned(key.substr(digits)).has_value() || key == "per_vl" || key == "vls" ||
         key == "per_lane" || key == "lanes";
}

}  // namespace

bool names_per_lane_credits(std::string_view key) {
  const std::string word = yaml::folded(key);
  const auto has = [&](std::string_view part) { return word.find(part) != std::string::npos; };
  return word == "initial" || has("high_water") || has("highwater") || has("watermark") ||
         has("low_water") || (has("credit") && (has("init") || has("vl")));
}

void take_per_lane_credits(yaml::Section& section, Credits& credits) {
  const auto per_lane = [](const yaml::Field& field) {
    const std::string key = yaml::folded(field.key());
    return names_per_lane_credits(key) || key == "credits" ||
           ((is_lane_key(field) || key == "flow_control") && mentions_lane_credits(field.value()));
  };
  for (const yaml::Field& field : section.take(per_lane)) {
    credits.per_lane_values.push_back(field.key_place());
  }
}

void read_credits(const yaml::Field& field, Policy& policy) {
  Credits& credits = policy.credits;
  credits.place = field.key_place();
  if (field && field.value().is_list() && mentions_lane_credits(field.value())) {
    for (const yaml::Field& item : field.items()) credits.per_lane_values.push_back(item.place());
    return;
  }
  yaml::Section section(field, "credits");
  for (const CreditKey& key : kCreditKeys) {
    read_credit_key(section[std::string(key.name)], key, credits);
  }
  read_operational_vls(section, credits);
  read_congestion_control(section["congestion_control"], policy);
  credits.cable_metres = section["cable_length"].parsed(parse_metres, "a length, as 30m or 2km");
  credits.buffer_bytes = section["buffer_size"].size(64, std::uint64_t{1} << 36);
  if (const yaml::Field rate = section["link_rate"]; rate && policy.fabric.link_rate) {
    field.problems().add(rate.key_place(), "link_rate is under 'fabric' too", "keep one");
  } else if (rate) {
    policy.fabric.link_rate = read_link_rate(rate);
  }
  const auto per_lane = [](const yaml::Field& one) {
    return is_lane_key(one) || mentions_lane_credits(one.value());
  };
  for (const yaml::Field& lane : section.take(per_lane)) {
    credits.per_lane_values.push_back(lane.key_place());
  }
  take_per_lane_credits(section, credits);
  if (section.refuse_unknown_keys() &&
      bool(section["cable_length"]) != bool(section["buffer_size"])) {
    field.problems().add(credits.place, "only one of cable_length and buffer_size is given",
                         "give both, to learn whether each lane's credits cover the cable");
  }
}

}  // namespace ibwarden::qos
