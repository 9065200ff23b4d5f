#pragma once

#include <set>

#include "ibwarden/audit/diff.hpp"

namespace ibwarden::sm {

PathQuery with_ports_swapped(PathQuery query, PortRef a, PortRef b);

// What a change of master did to the fabric, apart from taking the old master's host down.
class Changes {
 public:
  // The snapshots outlive this. `masters_host` holds node ids of `before`.
  Changes(const Snapshot& before, const Snapshot& after, std::set<NodeId> masters_host);

  // The newer snapshot's gaps, without those at the old master's host and its cables.
  std::vector<Gap> unexcused_gaps() const;

  // Each change that should not have happened is an error.
  void add_findings(bool allow_reroute, Report& report) const;

 private:
  struct Destination {
    Lid lid;
    PortRef was;
    PortRef is;
  };

  // The LIDs that belong to the same port before and after, leaving out the old master's host.
  std::vector<Destination> destinations_kept() const;
  std::optional<PortRef> now(PortRef port) const;
  bool is_excused(PortRef port_now) const;
  bool has_lost_masters_link() const;
  const PathAnswer* answer_now(const PathQuery& old_query) const;
  bool follows_the_master(const PathAnswer& was, const PathAnswer& is) const;
  void add_structure(Report& report) const;
  void add_routes(bool allow_reroute, Report& report) const;
  void add_paths(bool same_routes, Report& report) const;

  const Snapshot& before_;
  const Snapshot& after_;
  std::set<NodeId> masters_host_;
  audit::Diff diff_;
  std::set<PortRef> excused_;  // of the newer snapshot
};

}  // namespace ibwarden::sm
