#pragma once

#include <optional>
#include <string>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

// How the tables of one way through a node break the record's promises, in words to follow the
// port's name. Empty if they keep them, and nothing if the snapshot lacks one.
std::optional<std::string> flaw_at(const Record& record, const Snapshot& snapshot, Turn turn);

}  // namespace ibwarden::verify
