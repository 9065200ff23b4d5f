#include "ibwarden/mad/attributes.hpp"

#include <algorithm>

#include "fields.hpp"

namespace ibwarden::mad {

Request node_info() { return {.attribute = IB_ATTR_NODE_INFO}; }

std::optional<NodeInfo> decode_node_info(Data data) {
  const NodeInfo info{.type = field<NodeType>(data, IB_NODE_TYPE_F),
                      .port_count = field(data, IB_NODE_NPORTS_F),
                      .guid = field64<Guid>(data, IB_NODE_GUID_F),
                      .system_guid = field64<Guid>(data, IB_NODE_SYSTEM_GUID_F),
                      .port_guid = field64<Guid>(data, IB_NODE_PORT_GUID_F),
                      .vendor_id = field(data, IB_NODE_VENDORID_F),
                      .device_id = field<std::uint16_t>(data, IB_NODE_DEVID_F),
                      .revision = field(data, IB_NODE_REVISION_F),
                      .arrival_port = field<PortNumber>(data, IB_NODE_LOCAL_PORT_F),
                      .partition_capacity = field<std::uint16_t>(data, IB_NODE_PARTITION_CAP_F)};
  const bool possible = info.type >= NodeType::adapter && info.type <= NodeType::router &&
                        info.port_count <= kHighestPortNumber &&
                        number(info.arrival_port) <= info.port_count &&
                        (info.type == NodeType::switch_ || info.arrival_port != kManagementPort);
  return possible ? std::optional(info) : std::nullopt;
}

Request node_description() { return {.attribute = IB_ATTR_NODE_DESC}; }

std::string decode_node_description(Data data) {
  const Data text = data.first(IB_SMP_DATA_SIZE);
  return {text.begin(), std::ranges::find(text, 0)};
}

Request switch_info() { return {.attribute = IB_ATTR_SWITCH_INFO}; }

void decode_switch_info(Data data, Node& node) {
  node.enhanced_port0 = field<bool>(data, IB_SW_ENHANCED_PORT0_F);
  node.partition_capacity = field<std::uint16_t>(data, IB_SW_PARTITION_ENFORCE_CAP_F);
  node.switch_settings = {.highest_forwarded_lid = field<Lid>(data, IB_SW_LINEAR_FDB_TOP_F),
                          .packet_lifetime = field<std::uint8_t>(data, IB_SW_LIFE_TIME_F)};
}

Request sl_to_vl(PortNumber input, PortNumber output) {
  return {.attribute = IB_ATTR_SLVL_TABLE, .modifier = number(input) << 8 | number(output)};
}

SlToVl decode_sl_to_vl(Data data) {
  SlToVl lanes{};
  for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
    lanes[sl] = static_cast<VirtualLane>(sl % 2 == 0 ? data[sl / 2] >> 4 : data[sl / 2] & 0xf);
  }
  return lanes;
}

Request vl_arbitration(PortNumber port, Priority priority, unsigned block) {
  const unsigned first_block = priority == Priority::low ? 1 : 3;
  return {.attribute = IB_ATTR_VL_ARBITRATION,
          .modifier = (first_block + block) << 16 | number(port)};
}

ArbitrationEntry decode_arbitration_entry(Data data, unsigned index) {
  const Data entry = data.subspan(std::size_t{2} * index);
  return {static_cast<VirtualLane>(entry[0] & 0xf), entry[1]};
}

Request forwarding_block(unsigned block) {
  return {.attribute = IB_ATTR_LINEARFORWTBL, .modifier = block};
}

Request partition_block(PortNumber port, unsigned block) {
  return {.attribute = IB_ATTR_PKEY_TBL, .modifier = number(port) << 16 | block};
}

PartitionKey decode_partition_key(Data data, unsigned index) {
  const Data entry = data.subspan(std::size_t{2} * index);
  return static_cast<PartitionKey>(entry[0] << 8 | entry[1]);
}

Request sm_info() { return {.attribute = IB_ATTR_SMINFO}; }

std::optional<Manager> decode_sm_info(Data data) {
  const auto state = field<ManagerState>(data, IB_SMINFO_STATE_F);
  if (state > ManagerState::master) return std::nullopt;
  return Manager{.guid = field64<Guid>(data, IB_SMINFO_GUID_F),
                 .state = state,
                 .priority = field<std::uint8_t>(data, IB_SMINFO_PRIO_F),
                 .activity = field(data, IB_SMINFO_ACT_F)};
}

}  // namespace ibwarden::mad
