#pragma once

#include <optional>
#include <string>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

// How the tables for one turn through a node differ from the record's promises, in words that
// follow the port's name. Empty if the tables are right, and nothing if the snapshot lacks a table.
std::optional<std::string> flaw_at(const Record& record, const Snapshot& snapshot, Turn turn);

}  // namespace ibwarden::verify
