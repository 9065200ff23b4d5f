#include "ibwarden/qos/opensm/ports.hpp"

#include <algorithm>

namespace ibwarden::qos::opensm {
namespace {

std::uint8_t low_bits(const Setting<std::uint8_t>& setting, unsigned bits) {
  return static_cast<std::uint8_t>(setting.value % (1U << bits));
}

SlToVl folded_map(SlToVl lanes, unsigned data_vls) {
  for (VirtualLane& lane : lanes) lane = folded(lane, data_vls);
  return lanes;
}

std::optional<ArbitrationTable> fitted_table(const ArbitrationTable& written, unsigned capacity,
                                             unsigned data_vls, unsigned& cut) {
  // OpenSM takes the second block's length modulo 32, so a port with all 64 entries gets only 32.
  const unsigned filled = capacity > 32 ? 32 + capacity % 32 : capacity;
  ArbitrationTable table(capacity);
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (i < filled) {
      table[i] = {folded(written[i].lane, data_vls), written[i].weight};
    } else if (written[i].weight != 0) {
      ++cut;
    }
  }
  if (capacity == 0) return std::nullopt;
  return table;
}

void add_tables(PortProgram& held, const Options& options, const PortFacts& port, unsigned lanes) {
  const TableSet& tables = options.tables(port.kind);
  if (port.maps_sls) {
    held.sl_to_vl = folded_map(tables.sl_to_vl.value, lanes);
    if (port.kind == PortKind::switch_management) {
      held.sl_to_vl_from_cables =
          folded_map(options.tables(PortKind::switch_external).sl_to_vl.value, lanes);
    }
  }
  held.high_limit = port.arbitrates ? tables.high_limit.value : 0;
  if (!port.arbitrates) return;
  held.high = fitted_table(tables.high.value, port.high_capacity, lanes, held.high_entries_cut);
  held.low = fitted_table(tables.low.value, port.low_capacity, lanes, held.low_entries_cut);
}

void add_lifetimes(PortProgram& held, const Options& options, const PortFacts& port) {
  if (port.kind == PortKind::switch_external) {
    const bool trunk = port.faces_switch;
    held.head_of_queue_lifetime =
        low_bits(trunk ? options.head_of_queue_lifetime : options.leaf_head_of_queue_lifetime, 5);
    held.vl_stall_count = low_bits(trunk ? options.vl_stall_count : options.leaf_vl_stall_count, 3);
    return;
  }
  held.subnet_timeout = low_bits(options.subnet_timeout, 5);
  if (!sl_owner(options)) held.sm_sl = ServiceLevel{low_bits(options.sm_sl, 4)};
  if (port.kind == PortKind::router) {
    held.head_of_queue_lifetime = low_bits(options.leaf_head_of_queue_lifetime, 5);
  } else if (port.kind == PortKind::switch_management) {
    held.packet_lifetime = low_bits(options.packet_life_time, 5);
  }
}

const Setting<std::uint8_t>& limit_of_kind(const Options& options, PortKind kind) {
  const Setting<std::uint8_t>* own = &options.max_op_vls_sw;
  if (kind == PortKind::adapter) own = &options.max_op_vls_ca;
  if (kind == PortKind::router) own = &options.max_op_vls_rtr;
  return own->value != 0 ? *own : options.max_op_vls;
}

PortKind far_kind(const PortFacts& port) {
  if (port.faces_switch) return PortKind::switch_external;
  return port.faces_router ? PortKind::router : PortKind::adapter;
}

// On the wire, code 0 means "no change".
unsigned lanes_allowed(const Setting<std::uint8_t>& limit) {
  return data_vls_of_code(limit.value == 0 ? kAllLanesCode : limit.value);
}

}  // namespace

const Setting<std::uint8_t>& lane_limit(const Options& options, const PortFacts& port) {
  const Setting<std::uint8_t>& own = limit_of_kind(options, port.kind);
  const Setting<std::uint8_t>& far = limit_of_kind(options, far_kind(port));
  return lanes_allowed(far) < lanes_allowed(own) ? far : own;
}

unsigned lanes_given(const Options& options, const PortFacts& port) {
  return std::min(std::max(port.link_vls, 1U), lanes_allowed(lane_limit(options, port)));
}

VirtualLane folded(VirtualLane lane, unsigned data_vls) {
  if (lane == kManagementLane || data_vls >= 15) return lane;
  return static_cast<VirtualLane>(number(lane) % std::max(data_vls, 1U));
}

PortProgram program(const Options& options, const PortFacts& port) {
  PortProgram held;
  add_lifetimes(held, options, port);
  if (port.base_port0) return held;
  held.local_phy_errors_threshold = low_bits(options.local_phy_errors_threshold, 4);
  held.overrun_errors_threshold = low_bits(options.overrun_errors_threshold, 4);
  const unsigned lanes = lanes_given(options, port);
  if (lane_limit(options, port).value != 0) held.operational_vls = static_cast<std::uint8_t>(lanes);
  if (options.qos.value) add_tables(held, options, port, lanes);
  return held;
}

PortKind kind_of(const Fabric& fabric, PortRef port) {
  const NodeType type = fabric.node(port.node).type;
  if (type == NodeType::adapter) return PortKind::adapter;
  if (type == NodeType::router) return PortKind::router;
  return port.port == kManagementPort ? PortKind::switch_management : PortKind::switch_external;
}

std::optional<PortFacts> facts_of(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  const Port& own = fabric.port(port);
  const auto& addressed = node.addressed_port(port.port).settings;
  if (!own.settings || !addressed) return std::nullopt;
  PortFacts facts{.kind = kind_of(fabric, port),
                  .link_vls = own.settings->operational_vls,
                  .high_capacity = own.settings->arbitration_high_capacity,
                  .low_capacity = own.settings->arbitration_low_capacity,
                  .maps_sls = addressed->has(Capability::sl_mapping),
                  .arbitrates = own.settings->vl_capability != 1};
  if (facts.kind == PortKind::switch_management) {
    facts.base_port0 = !node.enhanced_port0;
    return facts;
  }
  if (own.state == PortState::down || !own.peer) return std::nullopt;
  const auto& far = fabric.port(*own.peer).settings;
  if (!far) return std::nullopt;
  facts.link_vls = std::min(own.settings->vl_capability, far->vl_capability);
  facts.faces_switch = fabric.node(own.peer->node).is_switch();
  facts.faces_router = fabric.node(own.peer->node).type == NodeType::router;
  return facts;
}

}  // namespace ibwarden::qos::opensm
