#include <fmt/format.h>

#include "ibwarden/qos/arbitration.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "policy/port_types.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

std::optional<Placed<SlToVl>> read_raw_map(const yaml::Field& field) {
  if (!field) return std::nullopt;
  const std::vector<yaml::Field> items = field.words();
  if (items.size() != kServiceLevels) {
    return field.reject(fmt::format("16 lanes, one for each SL, not {}", items.size()));
  }
  SlToVl lanes{};
  for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
    lanes.at(sl) = VirtualLane(items[sl].number(0, 15, "vl").value_or(0));
  }
  return Placed<SlToVl>{lanes, field.key_place()};
}

std::optional<ArbitrationEntry> parse_raw_entry(std::string_view given) {
  const auto halves = text::split(given, ':');
  if (halves.size() != 2) return std::nullopt;
  const auto lane = text::parse_unsigned(halves[0]);
  const auto weight = text::parse_unsigned(halves[1]);
  if (!lane || !weight || *lane > 14 || *weight > 255) return std::nullopt;
  const std::string_view digits = text::trim(halves[1]);
  if (*weight > 7 && digits.starts_with('0') && !digits.starts_with("0x")) return std::nullopt;
  return ArbitrationEntry{VirtualLane(*lane), static_cast<std::uint8_t>(*weight)};
}

std::optional<Placed<ArbitrationTable>> read_raw_arbitration(const yaml::Field& field) {
  if (!field) return std::nullopt;
  const std::vector<yaml::Field> items = field.words();
  if (items.size() > 64) return field.reject("at most 64 entries");
  ArbitrationTable table;
  for (const yaml::Field& item : items) {
    const auto entry = item.parsed(
        parse_raw_entry, "entries such as \"1:192\": a lane up to 14 and a weight up to 255");
    if (entry) table.push_back(*entry);
  }
  return Placed<ArbitrationTable>{table, field.key_place()};
}

}  // namespace

void read_raw_tables(const yaml::Field& field, Policy& policy) {
  yaml::Section scopes(field, "tables");
  for (const TableScope& scope : kTableScopes) {
    const yaml::Field given = scopes[std::string(scope.name)];
    if (!given) continue;
    yaml::Section section(given, "a port type's tables");
    RawTables tables{.key_prefix = std::string(scope.key_prefix),
                     .sl_to_vl = read_raw_map(section["sl2vl"]),
                     .high = read_raw_arbitration(section["vlarb_high"]),
                     .low = read_raw_arbitration(section["vlarb_low"])};
    if (const auto limit = section["high_limit"].number(0, 255)) {
      tables.high_limit = {*limit, section["high_limit"].key_place()};
    }
    const bool uses_high_table = tables.high && lanes_of(tables.high->value).any();
    if (uses_high_table && !policy.fabric.high_table) {
      field.problems().add(tables.high->place,
                           "this gives weights to the high table, but 'high_table' is false",
                           "remove one of the two");
    }
    section.refuse_unknown_keys();
    policy.tables.push_back(std::move(tables));
  }
  scopes.refuse_unknown_keys();
}

}  // namespace ibwarden::qos
