#pragma once

#include <string>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/os/output.hpp"

namespace ibwarden::formats {

inline constexpr std::size_t kLargestFabricFile = 256 * os::kMiB;

// Reads our own snapshot, or the output of ibnetdiscover (plain, grouped or -p) or iblinkinfo
// (plain or -l), OpenSM's subnet list, or ibdiagnet2's db_csv or its folder; the content decides
// the format. Whatever is missing from a dump is recorded as a gap. Throws Error if the file holds
// no fabric.
Snapshot read_snapshot(const std::string& path);
Snapshot read_snapshot(os::TextInput input);

// The schema ibwarden.snapshot/1.
void write_snapshot(os::Output& out, const Snapshot& snapshot);

// ibsim boots the result, and attaches its clients to the snapshot's local node.
void write_ibnetdiscover(os::Output& out, const Snapshot& snapshot);

// Sets aliases from a node-name map, as infiniband-diags reads it: lines of 0xGUID "name".
void apply_node_name_map(const std::string& path, Fabric& fabric);

}  // namespace ibwarden::formats
