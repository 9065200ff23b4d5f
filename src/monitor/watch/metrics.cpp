#include "metrics.hpp"

#include <algorithm>
#include <set>

namespace ibwarden::monitor {
namespace {

using report::Exposition;
using report::Labels;
using report::MetricType;

constexpr std::array kManagerStates = {ManagerState::master, ManagerState::standby,
                                       ManagerState::discovering, ManagerState::not_active};

void write_total(Exposition& metrics, std::string_view name, std::string_view help,
                 std::uint64_t value) {
  metrics.family(name, MetricType::counter, help);
  metrics.sample(value);
}

void write_links(Exposition& metrics, const LinkBook& links) {
  std::map<std::string, std::size_t> by_rate;
  metrics.family(
      "ibwarden_link_up", MetricType::gauge,
      "1 if the link is up, and 0 if it has gone down. Absent while neither end can be read.");
  for (const auto& [key, link] : links.links()) {
    if (!link.in_sight) continue;
    if (link.up) ++by_rate[to_string(link.rate)];
    metrics.sample({{"node", link.name_a},
                    {"guid", to_string(key.first.node)},
                    {"port", to_string(key.first.port)},
                    {"peer", link.name_b},
                    {"peer_guid", to_string(key.second.node)},
                    {"peer_port", to_string(key.second.port)},
                    {"kind", link.between_switches ? "switch" : "host"}},
                   link.up);
  }
  metrics.family("ibwarden_links", MetricType::gauge, "Links that are up, by rate.");
  for (const auto& [rate, count] : by_rate) metrics.sample({{"rate", rate}}, count);
}

// An adapter whose link is down is no longer in the fabric, and an alert on it needs its host most.
void write_adapters(Exposition& metrics, const Fabric& fabric, const LinkBook& links) {
  metrics.family("ibwarden_adapter_info", MetricType::gauge,
                 "1 for each adapter that names its host. Join on guid, or on a link's peer_guid.");
  const auto write = [&](const std::string& name, const std::string& guid,
                         const std::string& host) {
    if (!host.empty()) metrics.sample({{"node", name}, {"guid", guid}, {"host", host}}, 1);
  };
  for (const NodeId id : fabric.ids()) {
    const PortPlace place = place_of(fabric, id);
    write(place.node, guid_label(fabric, id), place.host);
  }
  std::set<Guid> absent;
  for (const auto& [key, link] : links.links()) {
    const Guid guid = key.second.node;
    if (!fabric.find(guid) && absent.insert(guid).second) {
      write(link.name_b, to_string(guid), link.host_b);
    }
  }
}

void write_managers(Exposition& metrics, const Fabric& fabric,
                    const std::vector<Manager>& managers) {
  const auto labels_of = [&](const Manager& manager) {
    return Labels{{"node", fabric.node(manager.port.node).name()},
                  {"guid", guid_label(fabric, manager.port.node)},
                  {"port", to_string(manager.port.port)}};
  };
  metrics.family("ibwarden_managers", MetricType::gauge,
                 "Subnet managers that answered, by state.");
  for (const ManagerState state : kManagerStates) {
    metrics.sample({{"state", to_string(state)}},
                   std::ranges::count(managers, state, &Manager::state));
  }
  metrics.family("ibwarden_manager_state", MetricType::gauge,
                 "1 for the state that a manager is in.");
  for (const Manager& manager : managers) {
    for (const ManagerState state : kManagerStates) {
      metrics.sample(labels_of(manager), {{"state", to_string(state)}}, manager.state == state);
    }
  }
  metrics.family("ibwarden_manager_priority", MetricType::gauge, "A manager's priority, up to 15.");
  for (const Manager& manager : managers) metrics.sample(labels_of(manager), manager.priority);
  metrics.family("ibwarden_manager_activity_total", MetricType::counter,
                 "SMInfo's ActCount, which rises while a manager works.");
  for (const Manager& manager : managers) metrics.sample(labels_of(manager), manager.activity);
}

}  // namespace

std::string guid_label(const Fabric& fabric, NodeId node) {
  const Guid guid = fabric.node(node).guid;
  if (fabric.find(guid) == node) return to_string(guid);
  const auto earlier = fabric.nodes().begin() + number(node);
  return fmt::format("{}#{}", guid,
                     1 + std::ranges::count(fabric.nodes().begin(), earlier, guid, &Node::guid));
}

void write_status(Exposition& metrics, const WatchOptions& options, const WatchStatus& status,
                  bool stale) {
  metrics.family("ibwarden_build_info", MetricType::gauge, "The version of ibwarden.");
  metrics.sample({{"version", options.version}}, 1);
  metrics.gauge("ibwarden_sweep_stale",
                "1 if the last sweep failed or is overdue. The fabric's metrics are then left out.",
                stale);
  metrics.gauge("ibwarden_sweep_interval_seconds", "How often the fabric is to be swept.",
                in_seconds(options.interval));
  write_total(metrics, "ibwarden_sweeps_total", "Sweeps that have ended, including failed ones.",
              status.sweeps);
  write_total(metrics, "ibwarden_sweep_failures_total", "Sweeps that failed and gave no data.",
              status.failures);
  write_total(metrics, "ibwarden_master_changes_total",
              "How often the master subnet manager has changed.", status.master_changes);
  metrics.gauge("ibwarden_cycle_duration_seconds",
                "How long the last sweep took, with judging and recording it.",
                in_seconds(status.last_cycle));
  if (!status.has_history) return;
  metrics.gauge("ibwarden_history_failing", "1 if the last write to the history failed.",
                !status.history_failure.empty());
  write_total(metrics, "ibwarden_history_failures_total", "Writes to the history that failed.",
              status.history_failures);
  metrics.gauge("ibwarden_history_size_bytes", "The history's size on disk.", status.history_bytes);
}

void write_last_sweep(Exposition& metrics, const Reading& reading, os::Clock::duration age) {
  metrics.gauge("ibwarden_sweep_age_seconds", "The time since the last good sweep began.",
                in_seconds(age));
  metrics.gauge("ibwarden_sweep_timestamp_seconds", "When the last good sweep was made.",
                in_seconds(reading.time.time_since_epoch()));
  metrics.gauge("ibwarden_sweep_duration_seconds", "How long the last good sweep took.",
                in_seconds(reading.took));
}

void write_fabric(Exposition& metrics, const Snapshot& snapshot, const LinkBook& links) {
  metrics.gauge("ibwarden_sweep_complete", "1 if every node answered every query.",
                snapshot.complete());
  metrics.gauge("ibwarden_sweep_gaps", "Things that the sweep could not read.",
                snapshot.gaps.size());
  metrics.family("ibwarden_nodes", MetricType::gauge, "Nodes that were found, by type.");
  for (const NodeType type : {NodeType::switch_, NodeType::adapter, NodeType::router}) {
    metrics.sample({{"type", to_string(type)}},
                   std::ranges::count(snapshot.fabric.nodes(), type, &Node::type));
  }
  write_links(metrics, links);
  write_adapters(metrics, snapshot.fabric, links);
  if (snapshot.managers) write_managers(metrics, snapshot.fabric, *snapshot.managers);
}

}  // namespace ibwarden::monitor
