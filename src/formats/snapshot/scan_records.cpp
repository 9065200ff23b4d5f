#include "snapshot_format.hpp"
#include "values.hpp"

namespace ibwarden::formats {

using text::Json;

// The index is what counts. The GUID is there for people, and for programs that go by it.
Json to_json(PortRef port, const Fabric& fabric) {
  return Json::Object{{"node", number(port.node)},
                      {"guid", to_string(fabric.node(port.node).guid)},
                      {"port", number(port.port)}};
}

PortRef port_ref_from(const Json& json) {
  return {whole_number<NodeId>(json.at("node")), whole_number<PortNumber>(json.at("port"))};
}

Json to_json(const Manager& manager, const Fabric& fabric) {
  return Json::Object{{"guid", to_string(manager.guid)},
                      {"state", to_string(manager.state)},
                      {"priority", manager.priority},
                      {"activity", manager.activity},
                      {"at", to_json(manager.port, fabric)}};
}

Manager manager_from(const Json& json) {
  return {port_ref_from(json.at("at")), Guid{hex_number(json.at("guid"))},
          enumerator(json.at("state"), ManagerState::not_active, ManagerState::master),
          whole_number<std::uint8_t>(json.at("priority")),
          whole_number<std::uint32_t>(json.at("activity"))};
}

Json to_json(const PathAnswer& answer, const Fabric& fabric) {
  const PathQuery& query = answer.query;
  Json::Object object = {{"source", to_json(query.source, fabric)},
                         {"destination", to_json(query.destination, fabric)}};
  if (query.service_id)
    object.emplace_back("service_id", fmt::format("{:#018x}", *query.service_id));
  if (query.pkey) object.emplace_back("pkey", *query.pkey);
  if (query.qos_class) object.emplace_back("qos_class", *query.qos_class);
  object.emplace_back("sl", answer.sl ? Json(number(*answer.sl)) : Json());
  return object;
}

PathAnswer path_from(const Json& json) {
  PathAnswer answer{{port_ref_from(json.at("source")), port_ref_from(json.at("destination"))}};
  if (const Json* id = json.find("service_id")) answer.query.service_id = hex_number(*id);
  if (const Json* key = json.find("pkey")) answer.query.pkey = whole_number<std::uint16_t>(*key);
  if (const Json* qos_class = json.find("qos_class")) {
    answer.query.qos_class = whole_number<std::uint16_t>(*qos_class);
  }
  if (!json.at("sl").is_null()) {
    answer.sl = static_cast<ServiceLevel>(at_most(json.at("sl"), kServiceLevels - 1));
  }
  return answer;
}

Json to_json(const Gap& gap, const Fabric& fabric) {
  Json::Object object = {{"what", gap.what}, {"why", gap.why}};
  if (gap.port) object.emplace_back("at", to_json(*gap.port, fabric));
  if (gap.line != 0) object.emplace_back("line", gap.line);
  return object;
}

Gap gap_from(const Json& json) {
  Gap gap{json.at("what").as_string(), json.at("why").as_string()};
  if (const Json* port = json.find("at")) gap.port = port_ref_from(*port);
  gap.line = number_or_zero<std::size_t>(json, "line");
  return gap;
}

Json to_json(const Origin& origin, const Fabric& fabric) {
  Json::Object object = {{"source", origin.source},
                         {"name", origin.name},
                         {"taken_at", origin.taken_at},
                         {"simulated", origin.simulated}};
  if (origin.twin) object.emplace_back("twin", true);
  if (origin.local_port) object.emplace_back("local_port", to_json(*origin.local_port, fabric));
  if (origin.counters_at_ms != 0) object.emplace_back("counters_at_ms", origin.counters_at_ms);
  return object;
}

Origin origin_from(const Json& json) {
  Origin origin{json.at("source").as_string(), json.at("name").as_string(),
                json.at("taken_at").as_string(), json.at("simulated").as_bool()};
  if (const Json* port = json.find("local_port")) origin.local_port = port_ref_from(*port);
  origin.counters_at_ms = number_or_zero<std::uint64_t>(json, "counters_at_ms");
  if (const Json* twin = json.find("twin")) origin.twin = twin->as_bool();
  return origin;
}

}  // namespace ibwarden::formats
