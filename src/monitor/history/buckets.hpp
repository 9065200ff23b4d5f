#pragma once

#include "format.hpp"

// Adds counts to buckets, merges old buckets, and drops what is older than --keep.
namespace ibwarden::monitor {

void add_usage(Database& database, Span span, Time start, std::size_t block, UsageBlock usage);

// Does a limited amount of work, so that no sweep is held up for long. It catches up over the next
// calls.
void age_history(Database& database, Time now, Span keep);

}  // namespace ibwarden::monitor
