#include "digits.hpp"
#include "ibwarden/text/strings.hpp"
#include "snapshot_format.hpp"

namespace ibwarden::formats {

using text::Fields;
using text::Json;
using text::Named;
using text::Range;

namespace {

// The names of the widths or speeds in a set.
template <typename Member>
struct RateSetForm {
  std::span<const Member> all;

  Json write(RateSet<Member> set) const {
    Json::Array names;
    for (const Member member : all) {
      if (set.has(member)) names.emplace_back(to_string(member));
    }
    return names;
  }
  void read(const Json& names, RateSet<Member>& set) const {
    for (const Json& name : names.as_array()) {
      set.add(text::decode<Member>(name, Named{all.front(), all.back()}));
    }
  }
};

struct RateForm {
  Json write(LinkRate rate) const { return to_string(rate); }
  void read(const Json& json, LinkRate& rate) const {
    const auto parsed = parse_rate(json.as_string());
    if (!parsed) reject(json, "a rate such as \"4xEDR\"");
    rate = *parsed;
  }
};

void switch_fields(Fields& fields, SwitchSettings& settings) {
  fields.required("highest_forwarded_lid", settings.highest_forwarded_lid);
  fields.required("packet_lifetime", settings.packet_lifetime);
}

void end_fields(Fields& fields, StoredEnd& end) {
  fields.required("node", end.port.node);
  fields.required("guid", end.guid);
  fields.required("port", end.port.port);
}

}  // namespace

void node_fields(Fields& fields, Node& node) {
  unsigned port_count = node.port_count();
  fields.required("type", node.type, Named{NodeType::adapter, NodeType::router});
  fields.required("guid", node.guid);
  fields.required("description", node.description);
  fields.required("port_count", port_count, Range{0, kHighestPortNumber});
  if (fields.reading()) node.ports.resize(port_count + 1);
  if (fields.reading() || !text::is_utf8(node.description)) {
    fields.added("description_bytes", node.description, Digits{2});
  }
  fields.unless_default("alias", node.alias);
  fields.unless_default("system_guid", node.system_guid);
  fields.unless_default("vendor_id", node.vendor_id);
  fields.unless_default("device_id", node.device_id);
  fields.unless_default("revision", node.revision);
  fields.unless_default("enhanced_port0", node.enhanced_port0);
  fields.unless_default("partition_capacity", node.partition_capacity);
  fields.unless_default("port0_partition_capacity", node.port0_partition_capacity);
  fields.unless_default("switch_settings", node.switch_settings, switch_fields);
}

void port_fields(Fields& fields, Port& port) {
  fields.unless_default("guid", port.guid);
  fields.unless_default("lid", port.lid);
  fields.unless_default("lmc", port.lmc, Range{0, 7});
  fields.unless_default("state", port.state, Named{PortState::down, PortState::active});
  fields.unless_default("physical_state", port.physical_state,
                        Named{PhysicalState::sleep, PhysicalState::phy_test});
  fields.unless_default("rate", port.rate, RateForm{});
  fields.unless_default("could_be", port.could_be, RateForm{});
}

void settings_fields(Fields& fields, PortSettings& settings) {
  fields.required("widths_supported", settings.widths_supported, RateSetForm<Width>{kWidths});
  fields.required("widths_enabled", settings.widths_enabled, RateSetForm<Width>{kWidths});
  fields.required("speeds_supported", settings.speeds_supported, RateSetForm<Speed>{kSpeeds});
  fields.required("speeds_enabled", settings.speeds_enabled, RateSetForm<Speed>{kSpeeds});
  fields.required("subnet_prefix", settings.subnet_prefix, text::Hex{});
  fields.required("mtu", settings.mtu);
  fields.required("mtu_capability", settings.mtu_capability);
  fields.required("vl_capability", settings.vl_capability, Range{0, kManagementLane});
  fields.required("operational_vls", settings.operational_vls, Range{0, kManagementLane});
  fields.required("vl_high_limit", settings.vl_high_limit);
  fields.required("arbitration_high_capacity", settings.arbitration_high_capacity);
  fields.required("arbitration_low_capacity", settings.arbitration_low_capacity);
  fields.required("head_of_queue_lifetime", settings.head_of_queue_lifetime);
  fields.required("vl_stall_count", settings.vl_stall_count);
  fields.required("local_phy_errors_threshold", settings.local_phy_errors_threshold);
  fields.required("overrun_errors_threshold", settings.overrun_errors_threshold);
  fields.required("subnet_timeout", settings.subnet_timeout);
  fields.required("sm_sl", settings.sm_sl, Range{0, kServiceLevels - 1});
  fields.required("sm_lid", settings.sm_lid);
  fields.required("capabilities", settings.capabilities);
  fields.unless_default("has_port_info_extended", settings.has_port_info_extended);
  fields.unless_default("enforces_partitions", settings.enforces_partitions);
  fields.unless_default("enforces_only", settings.enforced_directions,
                        Named{Enforcement::in, Enforcement::out});
}

void link_fields(Fields& fields, StoredLink& link) {
  fields.required("a", link.a, end_fields);
  fields.required("b", link.b, end_fields);
  if (!fields.reading()) fields.derived("rate", to_string(link.rate));
}

}  // namespace ibwarden::formats
