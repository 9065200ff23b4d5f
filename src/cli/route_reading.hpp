#pragma once

#include "source.hpp"

// Where forwarding tables come from: the fabric, a snapshot, or another tool's dumps.
namespace ibwarden::cli {

// --routes-from.
Options route_dump_options();
// That, and --routes.
Options route_options();

bool wants_routes(const Arguments& arguments);
// The sweep must read them, since no dump is given.
bool wants_live_routes(const Arguments& arguments);

// Reads --routes-from, if it is given.
void add_route_dumps(const Arguments& arguments, Snapshot& snapshot);
// That, and on a live fabric whose routes form a cycle, what decides whether it is a credit loop.
void complete_routes(const Arguments& arguments, Snapshot& snapshot);

}  // namespace ibwarden::cli
