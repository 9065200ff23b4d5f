#include <algorithm>

#include "snapshot_format.hpp"
#include "values.hpp"

namespace ibwarden::formats {

using text::Json;

namespace {

constexpr std::size_t kMostModuleLanes = 8;

template <typename T>
std::vector<T> numbers_from(const Json& json, std::size_t most) {
  if (json.as_array().size() > most) reject(json, fmt::format("at most {} numbers", most));
  std::vector<T> numbers;
  for (const Json& each : json.as_array()) numbers.push_back(whole_number<T>(each));
  return numbers;
}

// Few lanes are in use, so the zeros at the end are left out.
template <typename Array>
void add_lanes(Json::Object& object, const char* name, const std::optional<Array>& lanes) {
  if (!lanes) return;
  auto end = lanes->end();
  while (end != lanes->begin() && *(end - 1) == 0) --end;
  object.emplace_back(name, Json::Array(lanes->begin(), end));
}

template <typename Array>
void take_lanes(const Json& object, const char* name, std::optional<Array>& lanes) {
  if (const Json* given = object.find(name)) {
    std::ranges::copy(numbers_from<typename Array::value_type>(*given, kServiceLevels),
                      lanes.emplace().begin());
  }
}

}  // namespace

Json to_json(const LaneCounters& lanes) {
  Json::Object object;
  add_lanes(object, "PortXmitDataSL", lanes.transmit_data_by_sl);
  add_lanes(object, "PortVLXmitWait", lanes.transmit_wait_by_vl);
  return object;
}

LaneCounters lanes_from(const Json& json) {
  LaneCounters lanes;
  take_lanes(json, "PortXmitDataSL", lanes.transmit_data_by_sl);
  take_lanes(json, "PortVLXmitWait", lanes.transmit_wait_by_vl);
  return lanes;
}

Json to_json(const CableModule& module) {
  return Json::Object{
      {"vendor", module.vendor},
      {"part_number", module.part_number},
      {"serial_number", module.serial_number},
      {"optical", module.optical},
      {"length_metres", module.length_metres},
      {"receive_power", Json::Array(module.receive_power.begin(), module.receive_power.end())},
      {"transmit_power", Json::Array(module.transmit_power.begin(), module.transmit_power.end())},
      {"least_receive_power", module.least_receive_power}};
}

CableModule cable_from(const Json& json) {
  CableModule module{
      .vendor = json.at("vendor").as_string(),
      .part_number = json.at("part_number").as_string(),
      .serial_number = json.at("serial_number").as_string(),
      .optical = json.at("optical").as_bool(),
      .receive_power = numbers_from<std::uint16_t>(json.at("receive_power"), kMostModuleLanes),
      .transmit_power = numbers_from<std::uint16_t>(json.at("transmit_power"), kMostModuleLanes)};
  if (const Json& length = json.at("length_metres"); !length.is_null()) {
    module.length_metres = length.as_double();
  }
  if (const Json& least = json.at("least_receive_power"); !least.is_null()) {
    module.least_receive_power = whole_number<std::uint16_t>(least);
  }
  return module;
}

Json to_json(const Firmware& firmware) {
  return Json::Object{
      {"version", firmware.version}, {"board", firmware.board}, {"uptime", firmware.uptime}};
}

Firmware firmware_from(const Json& json) {
  return {json.at("version").as_string(), json.at("board").as_string(),
          whole_number<std::uint32_t>(json.at("uptime"))};
}

}  // namespace ibwarden::formats
