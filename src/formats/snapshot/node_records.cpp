#include "ibwarden/text/strings.hpp"
#include "snapshot_format.hpp"
#include "values.hpp"

namespace ibwarden::formats {

using text::Json;

namespace {

// Calls `visit` with the name and the member, for each setting that is a plain number.
template <typename Settings, typename Visit>
void for_each_number(Settings& settings, Visit visit) {
  visit("mtu", settings.mtu);
  visit("mtu_capability", settings.mtu_capability);
  visit("vl_capability", settings.vl_capability);
  visit("operational_vls", settings.operational_vls);
  visit("vl_high_limit", settings.vl_high_limit);
  visit("arbitration_high_capacity", settings.arbitration_high_capacity);
  visit("arbitration_low_capacity", settings.arbitration_low_capacity);
  visit("head_of_queue_lifetime", settings.head_of_queue_lifetime);
  visit("vl_stall_count", settings.vl_stall_count);
  visit("local_phy_errors_threshold", settings.local_phy_errors_threshold);
  visit("overrun_errors_threshold", settings.overrun_errors_threshold);
  visit("subnet_timeout", settings.subnet_timeout);
  visit("sm_sl", settings.sm_sl);
  visit("sm_lid", settings.sm_lid);
  visit("capabilities", settings.capabilities);
}

template <typename Member, std::size_t Count>
Json names_in(RateSet<Member> set, const std::array<Member, Count>& all) {
  Json::Array names;
  for (const Member member : all) {
    if (set.has(member)) names.emplace_back(to_string(member));
  }
  return names;
}

template <typename Member, std::size_t Count>
RateSet<Member> set_from(const Json& names, const std::array<Member, Count>& all) {
  RateSet<Member> set;
  for (const Json& name : names.as_array()) set.add(enumerator(name, all.front(), all.back()));
  return set;
}

}  // namespace

Json to_json(const PortSettings& settings) {
  Json::Object object = {{"widths_supported", names_in(settings.widths_supported, kWidths)},
                         {"widths_enabled", names_in(settings.widths_enabled, kWidths)},
                         {"speeds_supported", names_in(settings.speeds_supported, kSpeeds)},
                         {"speeds_enabled", names_in(settings.speeds_enabled, kSpeeds)},
                         {"subnet_prefix", fmt::format("{:#018x}", settings.subnet_prefix)}};
  for_each_number(settings, [&](const char* name, auto value) {
    object.emplace_back(name, static_cast<std::uint64_t>(value));
  });
  if (settings.has_port_info_extended) object.emplace_back("has_port_info_extended", true);
  if (settings.enforces_partitions) object.emplace_back("enforces_partitions", true);
  return object;
}

PortSettings settings_from(const Json& json) {
  PortSettings settings{.widths_supported = set_from(json.at("widths_supported"), kWidths),
                        .widths_enabled = set_from(json.at("widths_enabled"), kWidths),
                        .speeds_supported = set_from(json.at("speeds_supported"), kSpeeds),
                        .speeds_enabled = set_from(json.at("speeds_enabled"), kSpeeds),
                        .subnet_prefix = hex_number(json.at("subnet_prefix"))};
  for_each_number(settings, [&]<typename T>(const char* name, T& value) {
    value = whole_number<T>(json.at(name));
  });
  if (const Json* enforces = json.find("enforces_partitions"))
    settings.enforces_partitions = enforces->as_bool();
  if (const Json* extended = json.find("has_port_info_extended")) {
    settings.has_port_info_extended = extended->as_bool();
  }
  at_most(json.at("sm_sl"), kServiceLevels - 1);
  at_most(json.at("vl_capability"), number(kManagementLane));
  at_most(json.at("operational_vls"), number(kManagementLane));
  return settings;
}

Json::Object to_json(const Port& port, PortNumber which) {
  Json::Object object = {{"port", number(which)}};
  if (port.guid != Guid{}) object.emplace_back("guid", to_string(port.guid));
  if (port.lid != Lid{}) object.emplace_back("lid", number(port.lid));
  if (port.lmc != 0) object.emplace_back("lmc", port.lmc);
  if (port.state != PortState::unknown) object.emplace_back("state", to_string(port.state));
  if (port.physical_state != PhysicalState::unknown) {
    object.emplace_back("physical_state", to_string(port.physical_state));
  }
  if (port.rate != LinkRate{}) object.emplace_back("rate", to_string(port.rate));
  return object;
}

Port port_from(const Json& json) {
  Port port{.guid = guid_or_zero(json, "guid"), .lid = number_or_zero<Lid>(json, "lid")};
  if (const Json* lmc = json.find("lmc")) port.lmc = at_most(*lmc, 7);
  if (const Json* state = json.find("state")) {
    port.state = enumerator(*state, PortState::down, PortState::active);
  }
  if (const Json* state = json.find("physical_state")) {
    port.physical_state = enumerator(*state, PhysicalState::sleep, PhysicalState::phy_test);
  }
  if (const Json* rate = json.find("rate")) {
    const auto parsed = parse_rate(rate->as_string());
    if (!parsed) reject(*rate, "a rate such as \"4xEDR\"");
    port.rate = *parsed;
  }
  return port;
}

Json::Object to_json(const Node& node) {
  Json::Object object = {{"type", to_string(node.type)},
                         {"guid", to_string(node.guid)},
                         {"description", node.description},
                         {"port_count", node.port_count()}};
  if (!text::is_utf8(node.description)) {
    object.emplace_back("description_bytes", to_digits(node.description, 2));
  }
  if (!node.alias.empty()) object.emplace_back("alias", node.alias);
  if (node.system_guid != Guid{}) object.emplace_back("system_guid", to_string(node.system_guid));
  if (node.vendor_id != 0) object.emplace_back("vendor_id", node.vendor_id);
  if (node.device_id != 0) object.emplace_back("device_id", node.device_id);
  if (node.revision != 0) object.emplace_back("revision", node.revision);
  if (node.enhanced_port0) object.emplace_back("enhanced_port0", true);
  if (node.partition_capacity != 0)
    object.emplace_back("partition_capacity", node.partition_capacity);
  if (const auto& own = node.switch_settings) {
    object.emplace_back("switch_settings",
                        Json::Object{{"highest_forwarded_lid", number(own->highest_forwarded_lid)},
                                     {"packet_lifetime", own->packet_lifetime}});
  }
  return object;
}

Node node_from(const Json& json) {
  Node node{.type = enumerator(json.at("type"), NodeType::adapter, NodeType::router),
            .guid = Guid{hex_number(json.at("guid"))},
            .system_guid = guid_or_zero(json, "system_guid"),
            .vendor_id = number_or_zero<std::uint32_t>(json, "vendor_id"),
            .device_id = number_or_zero<std::uint16_t>(json, "device_id"),
            .revision = number_or_zero<std::uint32_t>(json, "revision"),
            .description = json.at("description").as_string(),
            .ports = std::vector<Port>(at_most(json.at("port_count"), kHighestPortNumber) + 1)};
  if (const Json* digits = json.find("description_bytes")) {
    const auto bytes = from_digits(*digits, 2);
    node.description.assign(bytes.begin(), bytes.end());
  }
  if (const Json* alias = json.find("alias")) node.alias = alias->as_string();
  if (const Json* enhanced = json.find("enhanced_port0")) node.enhanced_port0 = enhanced->as_bool();
  node.partition_capacity = number_or_zero<std::uint16_t>(json, "partition_capacity");
  if (const Json* own = json.find("switch_settings")) {
    node.switch_settings = {whole_number<Lid>(own->at("highest_forwarded_lid")),
                            whole_number<std::uint8_t>(own->at("packet_lifetime"))};
  }
  return node;
}

}  // namespace ibwarden::formats
