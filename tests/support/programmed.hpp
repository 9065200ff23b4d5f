#pragma once

#include "ibwarden/fabric/master.hpp"
#include "ibwarden/qos/drift.hpp"
#include "ibwarden/qos/membership_changes.hpp"
#include "ibwarden/qos/opensm/paths.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "support/key_tables.hpp"

// OpenSM's part in unit tests, played by the model that the differential tests hold to it.
namespace ibwarden::testing {

inline void program_port(Snapshot& snapshot, PortRef port, const qos::opensm::PortProgram& wanted) {
  Node& node = snapshot.fabric.node(port.node);
  PortSettings& held = node.port(port.port).settings.value();
  held.operational_vls = wanted.operational_vls.value_or(held.operational_vls);
  held.vl_high_limit = wanted.high_limit.value_or(held.vl_high_limit);
  held.head_of_queue_lifetime = wanted.head_of_queue_lifetime.value_or(0);
  held.vl_stall_count = wanted.vl_stall_count.value_or(0);
  held.local_phy_errors_threshold = wanted.local_phy_errors_threshold.value_or(0);
  held.overrun_errors_threshold = wanted.overrun_errors_threshold.value_or(0);
  held.subnet_timeout = wanted.subnet_timeout.value_or(0);
  if (wanted.packet_lifetime) node.switch_settings->packet_lifetime = *wanted.packet_lifetime;
  if (wanted.sl_to_vl) {
    (*snapshot.qos)[port] = {{{kManagementPort, *wanted.sl_to_vl}}, wanted.low, wanted.high};
  }
}

// One sweep by a master on the local port.
inline void program_fabric(Snapshot& snapshot, const qos::opensm::Options& options) {
  if (!snapshot.qos) snapshot.qos.emplace();
  if (!snapshot.managers) {
    Port& local = snapshot.fabric.port(snapshot.origin.local_port.value());
    local.settings->sm_lid = local.lid;
    snapshot.managers = {
        {.port = snapshot.origin.local_port.value(), .state = ManagerState::master}};
  }
  for (const NodeId id : snapshot.fabric.ids()) {
    for (const PortRef port : snapshot.fabric.ports_of(id)) {
      const auto facts = qos::opensm::facts_of(snapshot.fabric, port);
      if (facts) program_port(snapshot, port, qos::opensm::program(options, *facts));
    }
  }
}

inline void program_partitions(Snapshot& snapshot, const qos::opensm::Partitions& partitions) {
  const qos::opensm::KeyTables tables(partitions);
  for (const PortRef port : qos::member_ports(snapshot.fabric)) {
    const qos::opensm::PortKeys wanted =
        tables.keys_of(qos::opensm::identity_of(snapshot.fabric, port, master_of(snapshot)));
    give_keys(snapshot, port, wanted.table);
    if (port.port != kManagementPort)
      snapshot.first_keys[port] = key_in(wanted.table, wanted.first).value();
  }
}

inline void answer_paths(Snapshot& snapshot, const qos::opensm::Config& running,
                         const std::vector<PathQuery>& queries) {
  const qos::opensm::PathModel model(running, snapshot.fabric, master_of(snapshot));
  snapshot.paths.emplace();
  for (const PathQuery& query : queries) {
    const qos::opensm::PathPrediction path = model.predict(query);
    PathAnswer& answer = snapshot.paths->emplace_back(PathAnswer{query, path.sl});
    if (!path.sl) continue;
    // The builder's links are 4xEDR, with an MTU of 4096.
    const qos::opensm::Level level = path.level != nullptr ? *path.level : qos::opensm::Level();
    answer.terms = {path.partitions.front()->pkey, level.mtu_limit.value_or(5),
                    level.rate_limit.value_or(16),
                    level.packet_life.value_or(running.options.subnet_timeout.value)};
  }
}

}  // namespace ibwarden::testing
