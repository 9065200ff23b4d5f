#include <algorithm>

#include "fields.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "ibwarden/mad/rate_bits.hpp"

namespace ibwarden::mad {
namespace {

struct SpeedSource {
  MAD_FIELDS base;
  MAD_FIELDS extended;
  std::uint8_t xdr_bit;
};

constexpr SpeedSource kActiveSpeed = {IB_PORT_LINK_SPEED_ACTIVE_F, IB_PORT_LINK_SPEED_EXT_ACTIVE_F,
                                      0x20};
constexpr SpeedSource kSupportedSpeeds = {IB_PORT_LINK_SPEED_SUPPORTED_F,
                                          IB_PORT_LINK_SPEED_EXT_SUPPORTED_F, 0x08};
constexpr SpeedSource kEnabledSpeeds = {IB_PORT_LINK_SPEED_ENABLED_F,
                                        IB_PORT_LINK_SPEED_EXT_ENABLED_F, 0x01};

Widths widths_in(Data data, MAD_FIELDS name) { return widths_of_mask(field(data, name)); }

Speeds speeds_in(Data data, std::optional<SpeedFields> valid, const SpeedSource& source) {
  if (!valid) return {};
  Speeds speeds =
      speeds_of_masks(field(data, source.base), valid->extended ? field(data, source.extended) : 0);
  if (valid->extended2 && (data[kExtendedSpeeds2Byte] & source.xdr_bit) != 0) {
    speeds.add(Speed::xdr);
  }
  return speeds;
}

template <typename State>
State state_in(Data data, MAD_FIELDS name, State highest) {
  const auto state = field<State>(data, name);
  return state <= highest ? state : State::unknown;
}

PortSettings settings_in(Data data, std::optional<SpeedFields> valid) {
  const auto byte = [&](MAD_FIELDS name) { return field<std::uint8_t>(data, name); };
  PortSettings settings = {.widths_supported = widths_in(data, IB_PORT_LINK_WIDTH_SUPPORTED_F),
                           .widths_enabled = widths_in(data, IB_PORT_LINK_WIDTH_ENABLED_F),
                           .speeds_supported = speeds_in(data, valid, kSupportedSpeeds),
                           .speeds_enabled = speeds_in(data, valid, kEnabledSpeeds),
                           .mtu = mtu_of_code(byte(IB_PORT_NEIGHBOR_MTU_F)),
                           .mtu_capability = mtu_of_code(byte(IB_PORT_MTU_CAP_F)),
                           .vl_capability = data_vls_of_code(byte(IB_PORT_VL_CAP_F)),
                           .operational_vls = data_vls_of_code(byte(IB_PORT_OPER_VLS_F)),
                           .vl_high_limit = byte(IB_PORT_VL_HIGH_LIMIT_F),
                           .arbitration_high_capacity = byte(IB_PORT_VL_ARBITRATION_HIGH_CAP_F),
                           .arbitration_low_capacity = byte(IB_PORT_VL_ARBITRATION_LOW_CAP_F),
                           .head_of_queue_lifetime = byte(IB_PORT_HOQ_LIFE_F),
                           .vl_stall_count = byte(IB_PORT_VL_STALL_COUNT_F),
                           .local_phy_errors_threshold = byte(IB_PORT_LOCAL_PHYS_ERR_F),
                           .overrun_errors_threshold = byte(IB_PORT_OVERRUN_ERR_F)};
  set_enforcement(settings, byte(IB_PORT_PART_EN_INB_F) != 0, byte(IB_PORT_PART_EN_OUTB_F) != 0);
  return settings;
}

// The devices that infiniband-diags asks. To others, the attribute may mean something else.
bool has_mellanox_port_info(const Node& node) {
  constexpr std::uint32_t kBull = 0x119f;
  const auto within = [&](int first, int last) {
    return node.device_id >= first && node.device_id <= last;
  };
  const auto among = [&](std::initializer_list<int> ids) {
    return std::ranges::find(ids, node.device_id) != ids.end();
  };
  if (within(0x1003, 0x101b) || within(0xc738, 0xc73b) ||
      among({0xa2d2, 0xc839, 0xcb20, 0xcf08, 0xcf09, 0xd2f0})) {
    return true;
  }
  return node.vendor_id == kBull &&
         (within(0x1bc4, 0x1bc6) || within(0x1bd0, 0x1bd5) ||
          among({0x1b02, 0x1b33, 0x1b40, 0x1b41, 0x1b50, 0x1b60, 0x1b61, 0x1b73, 0x1b83, 0x1b93,
                 0x1b94, 0x1ba0, 0x1bb4, 0x1bb5, 0x1bf0}));
}

}  // namespace

Request port_info(PortNumber port) {
  return {.attribute = IB_ATTR_PORT_INFO, .modifier = number(port)};
}

SpeedFields decode_speed_fields(Data data) {
  constexpr unsigned kExtendedSpeeds2Supported = 0x800;
  const PortSettings port{.capabilities = field(data, IB_PORT_CAPMASK_F)};
  const bool extended = port.has(Capability::extended_speeds);
  return {extended, extended && port.has(Capability::capability_mask2) &&
                        (field(data, IB_PORT_CAPMASK2_F) & kExtendedSpeeds2Supported) != 0};
}

PortState decode_port_state(Data data) {
  return state_in(data, IB_PORT_STATE_F, PortState::active);
}

void decode_port_info(Data data, std::optional<SpeedFields> valid, Node& node, PortNumber which) {
  Port& port = node.port(which);
  port.state = decode_port_state(data);
  port.physical_state = state_in(data, IB_PORT_PHYS_STATE_F, PhysicalState::phy_test);
  // For a port that is down, only the logical and physical states are valid. A base port 0's state
  // means nothing.
  if (port.state == PortState::down && which != kManagementPort) return;
  port.rate = {widths_in(data, IB_PORT_LINK_WIDTH_ACTIVE_F).best(),
               speeds_in(data, valid, kActiveSpeed).best()};
  PortSettings& settings = port.settings.emplace(settings_in(data, valid));
  if (node.is_switch() && which != kManagementPort) return;
  port.lid = field<Lid>(data, IB_PORT_LID_F);
  port.lmc = field<std::uint8_t>(data, IB_PORT_LMC_F);
  settings.subnet_timeout = field<std::uint8_t>(data, IB_PORT_SUBN_TIMEOUT_F);
  settings.sm_sl = field<ServiceLevel>(data, IB_PORT_SMSL_F);
  settings.sm_lid = field<Lid>(data, IB_PORT_SMLID_F);
  set_capabilities(settings, field(data, IB_PORT_CAPMASK_F), field(data, IB_PORT_CAPMASK2_F));
  settings.subnet_prefix = field64(data, IB_PORT_GID_PREFIX_F);
}

bool may_be_fdr10(const Node& node, const Port& port) {
  return port.rate.speed == Speed::qdr && has_mellanox_port_info(node);
}

Request mellanox_port_info(PortNumber port) {
  return {.attribute = IB_ATTR_MLNX_EXT_PORT_INFO, .modifier = number(port)};
}

void decode_mellanox_port_info(Data data, Port& port) {
  const auto has_fdr10 = [&](MAD_FIELDS name) { return (field(data, name) & 1U) != 0; };
  PortSettings& settings = port.settings.value();
  if (has_fdr10(IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F))
    settings.speeds_supported.add(Speed::fdr10);
  if (has_fdr10(IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F)) settings.speeds_enabled.add(Speed::fdr10);
  if (has_fdr10(IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F)) port.rate.speed = Speed::fdr10;
}

}  // namespace ibwarden::mad
