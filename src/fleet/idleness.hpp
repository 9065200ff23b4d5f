#pragma once

#include "roster.hpp"

// Each throws Error if other traffic is using one of the ports, and returns how many ports it could
// not watch.
namespace ibwarden::fleet {

std::size_t watch_links(const Field& field, const Ports& ports, const ReadSent& read_sent);
std::size_t watch_adapters(const Field& field, const Ports& ports, const Roster& roster);

}  // namespace ibwarden::fleet
