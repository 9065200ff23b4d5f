#pragma once

#include "source.hpp"

// Where forwarding tables come from: the fabric, a snapshot, or another tool's dumps.
namespace ibwarden::cli {

// --routes-from.
Options route_dump_options();
// --routes and --routes-from.
Options route_options();

bool wants_routes(const Arguments& arguments);
// Whether the sweep must read the forwarding tables, because no dump of them is given.
bool wants_live_routes(const Arguments& arguments);

// Reads --routes-from, if it is given.
void add_route_dumps(const Arguments& arguments, Snapshot& snapshot);
// Calls add_route_dumps(). If the routes of a live fabric form a cycle, it also reads the SL-to-VL
// tables and path records that decide whether the cycle is a credit loop.
void complete_routes(const Arguments& arguments, Snapshot& snapshot);

}  // namespace ibwarden::cli
