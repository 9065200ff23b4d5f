#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden {

// A row of a cabling plan as it was written. What its words mean depends on the fabric.
struct PlanRow {
  // How a plan tells the adapters of a host apart, if not by their devices' names.
  enum class Adapters : std::uint8_t {
    by_name,
    by_number,      // under the heading "HCA/Port", 2 is HCA-2
    first_unnamed,  // in a .topo file, P1 is on HCA-1
  };
  struct End {
    std::string node;
    std::string port;
    Adapters adapters = Adapters::by_name;
  };

  std::size_t line = 0;
  std::array<End, 2> ends;
};

// A title, a note, or a misplaced row. Only a comparison with the fabric shows which it is.
struct PlanAside {
  PlanRow row;  // with one filled cell at most
  bool above_headings = false;
  std::vector<std::string> words;  // the filled cells of the whole line
};

// How a fabric should be cabled: the rows of a table, or a topology file.
struct CablingPlan {
  std::string file;
  std::deque<PlanRow> rows;
  std::optional<Snapshot> topology;
  std::deque<PlanAside> asides;
  std::vector<std::size_t> damaged_lines;  // of a .topo file
};

}  // namespace ibwarden
