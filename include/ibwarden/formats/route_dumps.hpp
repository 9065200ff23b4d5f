#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/input.hpp"

namespace ibwarden::formats {

// dump_fts writes 1.6 GB for 11,664 hosts. The text is streamed, and only a byte an entry is kept.
inline constexpr std::size_t kLargestRouteDump = 4096 * os::kMiB;
inline constexpr std::size_t kMostForwardingEntries = 128 * os::kMiB;

// Replaces the snapshot's forwarding tables with those of dump_fts, ibroute, opensm-lfts.dump or
// opensm.fdbs; the content says which. A table that is damaged becomes a gap. If the topology lacks
// a port's LID or LMC, the value is taken from the dump. Throws Error if a file holds no table of
// this fabric, or gives its LIDs to other ports.
void read_route_dumps(const std::vector<std::string>& paths, Snapshot& snapshot);
void read_route_dump(os::TextInput input, Snapshot& snapshot);

}  // namespace ibwarden::formats
