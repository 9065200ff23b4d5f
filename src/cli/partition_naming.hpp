#pragma once

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/tenants/words.hpp"

// Ports hold only P_Keys, so the partitions' names have to come from a file.
namespace ibwarden::cli {

// --policy and --partitions-file.
Options partition_name_options();
// Takes the names from those options. Without them, on a live fabric, it uses the master's files if
// they are on this host.
tenants::PartitionNames partition_names(const Arguments& arguments, const Snapshot& snapshot);

}  // namespace ibwarden::cli
