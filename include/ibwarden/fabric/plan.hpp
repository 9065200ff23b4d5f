#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden {

// A row of a cabling plan as it was written. What its words mean depends on the fabric.
struct PlanRow {
  struct End {
    std::string node;
    std::string port;
  };

  std::size_t line = 0;
  std::array<End, 2> ends;
};

// How a fabric should be cabled: the rows of a table, or a topology file.
struct CablingPlan {
  std::string file;
  std::deque<PlanRow> rows;
  std::optional<Snapshot> topology;
};

}  // namespace ibwarden
