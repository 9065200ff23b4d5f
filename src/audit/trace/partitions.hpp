#pragma once

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/tenants/access.hpp"

namespace ibwarden::audit::tracing {

// What partitions do to the packets of one route. It refers to its arguments.
class RoutePartitions {
 public:
  RoutePartitions(const Snapshot& snapshot, const Route& route,
                  const tenants::PartitionNames& names);

  bool stop_it() const { return tenants::is_apart(relation_); }
  void report_to(Report& report) const;

 private:
  void pass_through(PortRef port, Enforcement direction);

  const Snapshot& snapshot_;
  const Route& route_;
  const tenants::PartitionNames& names_;
  tenants::Relation relation_{};
  std::vector<unsigned> partitions_;  // in which the ends have that relation
  std::optional<PortRef> filter_;     // the switch port that drops the last of them
};

}  // namespace ibwarden::audit::tracing
