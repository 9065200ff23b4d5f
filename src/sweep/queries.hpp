#pragma once

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/mad/request.hpp"

// What the readers that follow a sweep have in common.
namespace ibwarden::sweep {

// The reply to mad::port_info() from a port of this fabric.
Port decoded_port(const Fabric& fabric, PortRef port, mad::Data data);

// Whether the port has been told where to find the SA.
bool knows_a_master(const Port& local);
// Addresses a query of the SA as a program on this port would. The port has settings.
mad::Request to_administrator(const Port& local, mad::Request request);
// The lightest query that a program needs answered to connect: a path to the manager itself.
mad::Request administrator_probe(const Port& local, Lid manager);
// "No such path" is an answer too.
bool is_administrators_answer(const mad::Reply& reply);

}  // namespace ibwarden::sweep
