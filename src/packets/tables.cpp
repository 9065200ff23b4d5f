#include "ibwarden/packets/tables.hpp"

#include <algorithm>

namespace ibwarden::packets {
namespace {

const PortSettings& settings_at(const Snapshot& snapshot, PortRef port) {
  const auto& settings = snapshot.fabric.port(port).settings;
  if (!settings) throw missing(snapshot, "the PortInfo", port);
  return *settings;
}

const PortQos& qos_at(const Snapshot& snapshot, PortRef port, std::string_view table) {
  if (!snapshot.qos || !snapshot.qos->contains(port)) throw missing(snapshot, table, port);
  return snapshot.qos->at(port);
}

bool maps_service_levels(const Snapshot& snapshot, PortRef output) {
  const auto& own = snapshot.fabric.node(output.node).addressed_port(output.port).settings;
  return !own || own->has(Capability::sl_mapping);
}

// Whether a table of the switch went unanswered, or differs from another of the same output.
bool sample_may_mislead(const Snapshot& snapshot, PortRef output) {
  const std::vector<SlToVlReading>& readings = snapshot.qos->at(output).sl_to_vl;
  const auto differs = [&](const SlToVlReading& one) { return one.lanes != readings[0].lanes; };
  const auto is_here = [&](const Gap& gap) { return gap.port == output; };
  return std::ranges::any_of(readings, differs) || std::ranges::any_of(snapshot.gaps, is_here);
}

}  // namespace

void assume(Assumptions& assumed, NotChecked assumption) {
  if (std::ranges::count(assumed, assumption) == 0) assumed.push_back(std::move(assumption));
}

Error missing(const Snapshot& snapshot, std::string_view what, PortRef port) {
  std::string cause = fmt::format("{} of {}", what, snapshot.fabric.node(port.node).name());
  if (port.port != kManagementPort) cause += fmt::format(" port {}", port.port);
  const auto is_here = [&](const Gap& gap) { return gap.port && gap.port->node == port.node; };
  if (const auto gap = std::ranges::find_if(snapshot.gaps, is_here); gap != snapshot.gaps.end()) {
    return {fmt::format("{} could not be read: {}", cause, gap->why),
            "run 'ibwarden audit' to see why the node does not answer, and try again"};
  }
  return {"the snapshot lacks " + cause,
          "if you gave --from, leave it out to read the live fabric, or take the snapshot with "
          "'ibwarden discover --routes --qos --partitions'; for another tool's dump, run this "
          "command inside 'ibwarden lab', where OpenSM fills in the tables"};
}

OutputTables tables_of(const Snapshot& snapshot, PortRef output, Assumptions& assumed) {
  const PortSettings& settings = settings_at(snapshot, output);
  OutputTables tables = {.bits_per_second = snapshot.fabric.link_at(output).rate.bits_per_second(),
                         .mtu = settings.mtu,
                         .lanes = settings.operational_vls,
                         .high_limit = settings.vl_high_limit};
  if (tables.bits_per_second == 0) throw missing(snapshot, "the rate", output);
  if (tables.mtu == 0 || tables.lanes == 0) throw missing(snapshot, "the MTU or lanes", output);
  if (tables.lanes == 1) {  // There is nothing to arbitrate.
    tables.low = {{VirtualLane{0}, 1}};
    return tables;
  }
  constexpr std::string_view kTable = "the VL arbitration table";
  const PortQos& held = qos_at(snapshot, output, kTable);
  if (!held.low || (!held.high && settings.arbitration_high_capacity != 0)) {
    throw missing(snapshot, kTable, output);
  }
  tables.low = *held.low;
  tables.high = held.high.value_or(ArbitrationTable{});
  if (snapshot.origin.forgets_settings()) {
    tables.high_limit = kNoHighLimit;
    assume(assumed,
           {"the high limit",
            "ibsim does not store the high limit, so the model assumes that there is no limit"});
  }
  return tables;
}

VirtualLane lane_of(const Snapshot& snapshot, Turn turn, ServiceLevel sl, Assumptions& assumed) {
  if (!maps_service_levels(snapshot, turn.output)) {
    assume(assumed, {"the lanes of nodes that cannot map SLs", "every SL is assumed to take VL0"});
    return VirtualLane{0};
  }
  constexpr std::string_view kTable = "the SL-to-VL table";
  const std::vector<SlToVlReading>& readings = qos_at(snapshot, turn.output, kTable).sl_to_vl;
  auto reading = std::ranges::find(readings, turn.input, &SlToVlReading::input);
  if (reading == readings.end()) {
    if (readings.empty() || sample_may_mislead(snapshot, turn.output)) {
      throw missing(snapshot, fmt::format("{} for input {}", kTable, turn.input), turn.output);
    }
    assume(assumed, {"lanes that depend on the input port",
                     "only one SL-to-VL table of each output port was read, and the model uses it "
                     "for every input port; if you gave --from, leave it out to read the others"});
    reading = readings.begin();
  }
  return reading->lanes.at(number(sl));
}

bool admits(const Snapshot& snapshot, PortRef port, PartitionKey key) {
  const PartitionTable* keys = key_table_at(snapshot, port);
  return keys == nullptr || key_in(*keys, partition_of(key));
}

}  // namespace ibwarden::packets
