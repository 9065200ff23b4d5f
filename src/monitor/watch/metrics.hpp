#pragma once

#include "board.hpp"
#include "ibwarden/report/metrics.hpp"

// Dashboards and alerts depend on these names and labels, so they are only ever added to.
namespace ibwarden::monitor {

// Metrics about watch itself. These are served even when the rest is stale.
void write_status(report::Exposition& metrics, const WatchOptions& options,
                  const WatchStatus& status, bool stale);
void write_last_sweep(report::Exposition& metrics, const Reading& reading, os::Clock::duration age);

// Nodes, links and managers.
void write_fabric(report::Exposition& metrics, const Snapshot& snapshot, const LinkBook& links);

// Rates are over the time since `previous`, if there is one.
void write_ports(report::Exposition& metrics, const Reading& now, const Reading* previous,
                 PortMetrics which);

void write_link_health(report::Exposition& metrics, const Snapshot& snapshot, PortMetrics which);

report::Labels port_labels(const Fabric& fabric, PortRef port);

// Two equal series would make Prometheus refuse the scrape, so a GUID that an earlier node also has
// gets a suffix.
std::string guid_label(const Fabric& fabric, NodeId node);

}  // namespace ibwarden::monitor
