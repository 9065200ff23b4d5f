#pragma once

#include <vector>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// Follows the forwarding tables from every host to every LID, and adds what it finds. A table that
// is missing makes the report incomplete.
void check_routes(const Snapshot& snapshot, Report& report);

// Routes that form no cycle of links have no credit loop on any lane, so a sweep reads no lanes for
// check_routes(). If the routes do form a cycle, these are the SL-to-VL tables and path records
// that decide whether it is a credit loop. Both are empty on most fabrics.
struct LaneQuestions {
  std::vector<Turn> turns;
  std::vector<PathQuery> paths;
};

LaneQuestions lane_questions(const Snapshot& snapshot);

}  // namespace ibwarden::audit
