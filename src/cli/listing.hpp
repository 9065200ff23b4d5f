#pragma once

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::cli {

// --list, and the filters --name, --guid and --lid.
Options listing_options();
bool asks_for_listing(const Arguments& arguments);
bool lists_partitions(const Arguments& arguments);

// The names in the host lists of --name that match no node, although other names in the list do.
std::vector<std::string> names_not_found(const Arguments& arguments, const Fabric& fabric);

// Throws Error if a filter fits no node.
std::vector<Table> listing_of(const Arguments& arguments, const Snapshot& snapshot);

}  // namespace ibwarden::cli
