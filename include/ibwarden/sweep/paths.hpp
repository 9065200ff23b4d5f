#pragma once

#include <vector>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/mad/scheduler.hpp"

namespace ibwarden::sweep {

// The SA also serves the jobs that are starting.
inline constexpr std::size_t kMostQueriesASecond = 5000;

// Asks the subnet administrator about the ports of a snapshot that was just swept, and fills in
// Snapshot::paths. What goes unanswered becomes a gap. Throws os::Interrupted.
void ask_paths(mad::Transport& transport, const mad::Pacing& pacing,
               const std::vector<PathQuery>& queries, Snapshot& snapshot,
               const std::function<void(mad::Progress)>& on_progress = {});

}  // namespace ibwarden::sweep
