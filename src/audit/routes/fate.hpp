#pragma once

#include <string>

#include "ibwarden/audit/trace.hpp"

namespace ibwarden::audit::routes {

// Whether a port without a known cable has none. A damaged dump may have lost it.
bool knows_every_cable(const Snapshot& snapshot);

// Fate::onward if the port has a cable that carries data.
Fate fate_at(const Fabric& fabric, PortRef output, bool every_cable_known);

inline bool is_unknown(Fate fate) { return fate == Fate::unread || fate == Fate::unseen; }

// What the node does wrong, as in "has no entry for the LID".
std::string_view what_it_does(Fate fate);

// Where a route stops: a cable, a port, or for port 0 the whole node.
void add_stop(Places& places, const Fabric& fabric, PortRef port, std::string note = {});

// "leaf001/5".
std::string port_name(const Fabric& fabric, PortRef port);
// The name of a host or switch, with the port for an adapter that has several.
std::string endpoint_name(const Fabric& fabric, PortRef port);
// "a/1 -> b/2 -> a/1".
std::string cycle_text(const Fabric& fabric, const std::vector<PortRef>& outputs);

}  // namespace ibwarden::audit::routes
