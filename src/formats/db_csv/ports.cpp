// The section PORTS, which has PortInfo's fields as the wire numbers them. Only the columns that
// are named here are looked at, so MKey is never read.

#include <algorithm>
#include <array>

#include "contents.hpp"
#include "ibwarden/fabric/port_codes.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::formats::db_csv {
namespace {

enum class PortField : std::uint8_t {
  widths_supported,
  widths_enabled,
  speeds_supported,
  speeds_enabled,
  mtu,
  mtu_capability,
  vl_capability,
  operational_vls,
  high_limit,
  high_capacity,
  low_capacity,
  phy_errors,
  overruns,
  queue_lifetime,
  stall_count,
  enforces_inbound,
  enforces_outbound,
  lid,
  lmc,
  subnet_timeout,
  sm_sl,
  sm_lid,
  capabilities,
  prefix,
};

enum class AppliesTo : std::uint8_t { cabled_ports, external_ports, addressed_ports };

struct PortColumn {
  std::string_view heading;
  std::uint64_t most;
  AppliesTo applies_to = AppliesTo::cabled_ports;
};

// In the order of PortField.
constexpr auto kPortColumns = std::to_array<PortColumn>({
    {"LinkWidthSup", UINT8_MAX},
    {"LinkWidthEn", UINT8_MAX},
    {"LinkSpeedSup", UINT32_MAX},
    {"LinkSpeedEn", UINT32_MAX},
    {"NMTU", 15},
    {"MTUCap", 15},
    {"VLCap", 15},
    {"OpVLs", 15},
    {"VLHighLimit", UINT8_MAX},
    {"VLArbHighCap", UINT8_MAX},
    {"VLArbLowCap", UINT8_MAX},
    {"LocalPhyError", 15},
    {"OverrunErrs", 15},
    {"HoQLife", 31, AppliesTo::external_ports},
    {"VLStallCnt", 7, AppliesTo::external_ports},
    {"PartEnfInb", 1, AppliesTo::external_ports},
    {"PartEnfOutb", 1, AppliesTo::external_ports},
    {"LID", UINT16_MAX, AppliesTo::addressed_ports},
    {"LMC", 7, AppliesTo::addressed_ports},
    {"SubnTmo", 31, AppliesTo::addressed_ports},
    {"MSMSL", 15, AppliesTo::addressed_ports},
    {"MSMLID", UINT16_MAX, AppliesTo::addressed_ports},
    {"CapMsk", UINT32_MAX, AppliesTo::addressed_ports},
    {"GIDPrfx", UINT64_MAX, AppliesTo::addressed_ports},
});
static_assert(kPortColumns.size() == number(PortField::prefix) + 1);

using PortValues = std::array<std::uint64_t, kPortColumns.size()>;

// A speed's column has the base mask in its low byte, and the extended one in the next. No public
// source documents the higher bytes.
constexpr std::uint64_t kKnownSpeedBits = 0xffff;

Speeds packed_speeds(std::uint64_t packed) {
  return speeds_of_masks(packed & UINT8_MAX, packed >> 8 & UINT8_MAX);
}

PortSettings settings_from(const PortValues& values, unsigned capabilities2) {
  using enum PortField;
  const auto of = [&](PortField field) { return values[number(field)]; };
  const auto byte = [&](PortField field) { return static_cast<std::uint8_t>(of(field)); };
  PortSettings settings{.widths_supported = widths_of_mask(byte(widths_supported)),
                        .widths_enabled = widths_of_mask(byte(widths_enabled)),
                        .speeds_supported = packed_speeds(of(speeds_supported)),
                        .speeds_enabled = packed_speeds(of(speeds_enabled)),
                        .mtu = mtu_of_code(byte(mtu)),
                        .mtu_capability = mtu_of_code(byte(mtu_capability)),
                        .vl_capability = data_vls_of_code(byte(vl_capability)),
                        .operational_vls = data_vls_of_code(byte(operational_vls)),
                        .vl_high_limit = byte(high_limit),
                        .arbitration_high_capacity = byte(high_capacity),
                        .arbitration_low_capacity = byte(low_capacity),
                        .head_of_queue_lifetime = byte(queue_lifetime),
                        .vl_stall_count = byte(stall_count),
                        .local_phy_errors_threshold = byte(phy_errors),
                        .overrun_errors_threshold = byte(overruns),
                        .subnet_timeout = byte(subnet_timeout),
                        .sm_sl = static_cast<ServiceLevel>(of(sm_sl)),
                        .sm_lid = static_cast<Lid>(of(sm_lid)),
                        .subnet_prefix = of(prefix)};
  set_enforcement(settings, of(enforces_inbound) != 0, of(enforces_outbound) != 0);
  set_capabilities(settings, of(capabilities), capabilities2);
  return settings;
}

class PortsReader {
 public:
  PortsReader(Table& table, Contents& contents) : table_(table), contents_(contents) {
    for (std::size_t i = 0; i < columns_.size(); ++i)
      columns_[i] = table.find(kPortColumns[i].heading);
  }

  bool operator()() const {
    const auto name = port_name_in(table_, node_, number_);
    if (!name) return false;
    PortInfoRow row{table_.line(), *name};
    Port& port = row.port;
    port.guid = Guid{table_.hex(guid_).value_or(0)};
    port.state =
        static_cast<PortState>(table_.number(state_, number(PortState::active)).value_or(0));
    port.physical_state = static_cast<PhysicalState>(
        table_.number(physical_state_, number(PhysicalState::phy_test)).value_or(0));
    // For a port that is down, only the logical and physical states are valid. A base port 0's
    // state means nothing.
    if (port.state > PortState::down || name->port == kManagementPort) read_settings(row);
    contents_.ports.push_back(row);
    return true;
  }

 private:
  void read_settings(PortInfoRow& row) const {
    PortValues values{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto value = table_.number(columns_[i], kPortColumns[i].most);
      values[i] = value.value_or(0);
      if (!value) row.lacking |= 1U << i;
    }
    Port& port = row.port;
    port.lid = static_cast<Lid>(values[number(PortField::lid)]);
    port.lmc = values[number(PortField::lmc)];
    port.rate = {widths_of_mask(table_.number(width_, UINT8_MAX).value_or(0)).best(),
                 packed_speeds(table_.number(speed_, kKnownSpeedBits).value_or(0)).best()};
    port.settings = settings_from(values, table_.number(capabilities2_, UINT16_MAX).value_or(0));
    row.has_unknown_speed = values[number(PortField::speeds_enabled)] > kKnownSpeedBits;
  }

  Table& table_;
  Contents& contents_;
  Column node_ = table_.require("NodeGuid");
  Column guid_ = table_.require("PortGuid");
  Column number_ = table_.require("PortNum");
  Column state_ = table_.require("PortState");
  Column physical_state_ = table_.find("PortPhyState");
  Column width_ = table_.find("LinkWidthActv");
  Column speed_ = table_.find("LinkSpeedActv");
  Column capabilities2_ = table_.find("CapMsk2");
  std::array<Column, kPortColumns.size()> columns_;
};

std::uint32_t fields_that_apply(const Node& node, PortNumber port) {
  const bool is_cabled = port != kManagementPort;
  const bool is_external = node.is_switch() && is_cabled;
  std::uint32_t fields = 0;
  for (std::size_t i = 0; i < kPortColumns.size(); ++i) {
    const AppliesTo ports = kPortColumns[i].applies_to;
    if ((ports == AppliesTo::cabled_ports && is_cabled) ||
        (ports == AppliesTo::external_ports && is_external) ||
        (ports == AppliesTo::addressed_ports && !is_external)) {
      fields |= 1U << i;
    }
  }
  return fields;
}

// A switch's management port holds these for all its ports.
void drop_address(Port& port) {
  port.guid = {};
  port.lid = {};
  port.lmc = 0;
  if (!port.settings) return;
  port.settings->subnet_timeout = 0;
  port.settings->sm_sl = {};
  port.settings->sm_lid = {};
  port.settings->subnet_prefix = 0;
  set_capabilities(*port.settings, 0, 0);
}

NotChecked unread_settings(std::size_t ports, std::uint32_t lacking) {
  std::vector<std::string> headings;
  for (std::size_t i = 0; i < kPortColumns.size(); ++i) {
    if ((lacking >> i & 1U) != 0) headings.emplace_back(kPortColumns[i].heading);
  }
  return {"the settings of " + text::counted(ports, "port"),
          fmt::format("PORTS has no number for their {}", text::listed(headings, "or"))};
}

// ibdiagnet may skip an adapter's uncabled ports, so only the cabled ones must have a row.
void find_ports_without_rows(const Contents& contents, const std::set<PortRef>& listed,
                             DumpBuilder& builder) {
  const Fabric& fabric = builder.fabric();
  std::set<PortRef> unlisted;
  for (const LinkRow& row : contents.links) {
    for (const auto end : {find_port(fabric, row.a), find_port(fabric, row.b)}) {
      if (end && !fabric.node(end->node).is_switch() && !listed.contains(*end))
        unlisted.insert(*end);
    }
  }
  for (const NodeId id : fabric.ids()) {
    const auto is_listed = [&](PortRef port) { return listed.contains(port); };
    if (fabric.node(id).is_switch() && !std::ranges::all_of(fabric.ports_of(id), is_listed)) {
      unlisted.insert({id, kManagementPort});
    }
  }
  for (const PortRef port : unlisted)
    builder.gap(0, "some ports", "the section PORTS has no row for them", port);
}

}  // namespace

RowReader ports_reader(Table& table, Contents& contents) { return PortsReader(table, contents); }

void add_ports(const Contents& contents, DumpBuilder& builder) {
  Fabric& fabric = builder.fabric();
  std::set<PortRef> listed;
  std::size_t without_settings = 0;
  std::uint32_t all_lacking = 0;
  for (const PortInfoRow& row : contents.ports) {
    const auto ref = find_port(fabric, row.name);
    if (!ref) {
      builder.gap(row.line, "the node of a port",
                  "the port is in the section PORTS, but not in the section NODES");
      continue;
    }
    if (!listed.insert(*ref).second) {
      builder.gap(row.line, "the settings of a port", "the section PORTS has two rows for it", ref);
      continue;
    }
    const Node& node = fabric.node(ref->node);
    Port& port = fabric.port(*ref) = row.port;
    if (node.is_switch() && ref->port != kManagementPort) drop_address(port);
    if (port.state == PortState::unknown && ref->port != kManagementPort) {
      builder.gap(row.line, "PortInfo", "the section PORTS gives no state for the port", ref);
    }
    // An unknown setting must not be mistaken for 0, so the port gets no settings at all.
    if (const std::uint32_t lacking = row.lacking & fields_that_apply(node, ref->port)) {
      port.settings.reset();
      all_lacking |= lacking;
      ++without_settings;
    }
  }
  find_ports_without_rows(contents, listed, builder);
  std::vector<NotChecked>& not_checked = builder.snapshot().not_checked;
  if (without_settings != 0) not_checked.push_back(unread_settings(without_settings, all_lacking));
  if (const auto count =
          std::ranges::count(contents.ports, true, &PortInfoRow::has_unknown_speed)) {
    not_checked.push_back(
        {"some speeds that are enabled at " + text::counted(count, "port"),
         "the column LinkSpeedEn has bits set that stand for none of the speeds from SDR to NDR"});
  }
}

}  // namespace ibwarden::formats::db_csv
