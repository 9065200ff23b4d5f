#pragma once

#include "field.hpp"

namespace ibwarden::fleet {

// Holds each port's tables, for every input, to the policy. The field must have a snapshot.
void read_tables(const Field& field, Record& record);

}  // namespace ibwarden::fleet
