#include <algorithm>

#include "snapshot_format.hpp"
#include "values.hpp"

namespace ibwarden::formats {

using text::Json;

namespace {

Json arbitration_to_json(const ArbitrationTable& table) {
  Json::Array entries;
  for (const auto [lane, weight] : table) entries.emplace_back(Json::Array{number(lane), weight});
  return entries;
}

std::optional<ArbitrationTable> arbitration_from(const Json* entries) {
  if (entries == nullptr) return std::nullopt;
  ArbitrationTable table;
  for (const Json& entry : entries->as_array()) {
    const Json::Array& pair = entry.as_array();
    if (pair.size() != 2) reject(entry, "a lane and a weight");
    table.push_back({static_cast<VirtualLane>(at_most(pair[0], number(kManagementLane))),
                     whole_number<std::uint8_t>(pair[1])});
  }
  return table;
}

}  // namespace

Json to_json(const PortCounters& counters) {
  Json::Object object;
  Json::Array saturated;
  for (const Counter counter : all_counters_with_optional()) {
    if (const auto value = counters.get(counter)) object.emplace_back(name_of(counter), *value);
    if (counters.saturated(counter)) saturated.emplace_back(name_of(counter));
  }
  if (!saturated.empty()) object.emplace_back("saturated", std::move(saturated));
  return object;
}

PortCounters counters_from(const Json& json) {
  const Json* saturated = json.find("saturated");
  PortCounters counters;
  for (const Counter counter : all_counters_with_optional()) {
    const auto is_named = [&](const Json& name) { return name.as_string() == name_of(counter); };
    if (const Json* value = json.find(name_of(counter))) {
      counters.set(counter, value->as_unsigned(),
                   saturated != nullptr && std::ranges::any_of(saturated->as_array(), is_named));
    }
  }
  return counters;
}

Json to_json(const PortQos& tables) {
  Json::Array readings;
  for (const auto& [input, lanes] : tables.sl_to_vl) {
    readings.emplace_back(Json::Object{{"input", number(input)}, {"lanes", to_digits(lanes, 1)}});
  }
  Json::Object object = {{"sl_to_vl", std::move(readings)}};
  if (tables.low) object.emplace_back("low", arbitration_to_json(*tables.low));
  if (tables.high) object.emplace_back("high", arbitration_to_json(*tables.high));
  return object;
}

PortQos qos_from(const Json& json) {
  PortQos tables{.low = arbitration_from(json.find("low")),
                 .high = arbitration_from(json.find("high"))};
  for (const Json& each : json.at("sl_to_vl").as_array()) {
    const auto lanes = from_digits(each.at("lanes"), 1);
    if (lanes.size() != kServiceLevels) reject(each.at("lanes"), "16 lanes");
    SlToVlReading& reading = tables.sl_to_vl.emplace_back();
    reading.input = whole_number<PortNumber>(each.at("input"));
    std::ranges::transform(lanes, reading.lanes.begin(),
                           [](auto lane) { return VirtualLane{lane}; });
  }
  return tables;
}

Json to_json(const PartitionTable& table) {
  Json::Array keys;
  for (const PartitionKey key : table) keys.emplace_back(number(key));
  return keys;
}

PartitionTable partitions_from(const Json& json) {
  PartitionTable table;
  for (const Json& key : json.as_array()) table.push_back(whole_number<PartitionKey>(key));
  std::ranges::sort(table);
  return table;
}

Json to_json(const ForwardingTable& table) { return to_digits(table, 2); }

ForwardingTable forwarding_from(const Json& json) {
  ForwardingTable table;
  for (const std::uint8_t port : from_digits(json, 2)) table.push_back(PortNumber{port});
  return table;
}

}  // namespace ibwarden::formats
