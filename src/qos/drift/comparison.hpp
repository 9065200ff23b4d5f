#pragma once

#include <map>
#include <string>
#include <vector>

#include "ibwarden/qos/drift.hpp"
#include "ibwarden/qos/opensm/ports.hpp"

namespace ibwarden::qos::drift {

// A port that OpenSM programs.
struct ExpectedPort {
  PortRef ref;
  const opensm::PortFacts& facts;
  const opensm::PortProgram& program;
};

// What the checks of one snapshot share.
class Comparison {
 public:
  Comparison(const Intent& wanted, const Snapshot& seen, Result& found);
  Comparison(const Comparison&) = delete;

  const Intent& intent;
  const opensm::Options& options;
  const Snapshot& snapshot;
  Result& result;
  Report& report;
  std::vector<ExpectedPort> ports;

  // Adds it to the result, and its finding to the report.
  Finding& add(Difference difference, Places where, std::string message);

  // "4 ports of leaf003", "9 ports of 3 nodes".
  std::string extent(const std::vector<PortRef>& refs) const;
  Places places(const std::vector<PortRef>& refs) const;

 private:
  std::map<opensm::PortFacts, opensm::PortProgram> programs_;
};

void compare_tables(Comparison& comparison);
void find_shared_lanes(Comparison& comparison);
void find_cut_tables(Comparison& with);
void compare_settings(Comparison& comparison);
void compare_partitions(Comparison& with);
void compare_adaptive_routing(Comparison& with);
void compare_broadcast_groups(Comparison& comparison);
void compare_paths(Comparison& comparison);

}  // namespace ibwarden::qos::drift
