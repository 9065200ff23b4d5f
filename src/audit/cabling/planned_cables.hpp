#pragma once

#include <vector>

#include "ibwarden/fabric/plan.hpp"
#include "ibwarden/fabric/report.hpp"
#include "rewiring.hpp"

namespace ibwarden::audit {

// A plan in the fabric's terms.
struct PlannedCables {
  // A node or port that the fabric lacks, as the plan names it.
  struct Absent {
    PortPlace place;
    std::string trouble;
    bool of_a_switch = false;  // as far as this cable shows
  };
  // A cable with one absent end and one port of the fabric, or with two absent ends.
  struct Dangling {
    std::size_t line = 0;
    std::optional<PortRef> port;
    std::vector<Absent> absent;
  };

  explicit PlannedCables(const Fabric& fabric) : spoken_for(fabric), named(fabric.nodes().size()) {}

  std::vector<WantedCable> cables;  // each once, with both ends
  std::vector<std::size_t> lines;   // the line of each cable; 0 in a topology file
  std::vector<Dangling> dangling;
  PortMap<bool> spoken_for;  // ports named by a row that has its own finding
  std::vector<bool> named;   // by NodeId
  std::size_t spare_ports = 0;
  std::size_t titles = 0;  // within the table
  std::size_t faulty_rows = 0;
};

// Reports the rows that are ambiguous, unreadable or in conflict.
PlannedCables planned_cables(const CablingPlan& plan, const Snapshot& snapshot, Report& report);

}  // namespace ibwarden::audit
