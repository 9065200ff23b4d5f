#pragma once

#include <map>
#include <optional>
#include <set>

#include "ibwarden/sm/connection.hpp"

namespace ibwarden::sm {

// Directed routes to the ports of a snapshot. They work whatever becomes of LIDs and tables.
// A port here is an addressed one: a switch's port 0, or a port of an adapter or router.
class Reach {
 public:
  // The snapshot has a local port. Routes go round `shunned` where they can.
  Reach(const Snapshot& snapshot, const sweep::Keys& keys, std::optional<NodeId> shunned = {});

  PortRef local() const { return local_; }
  bool reaches(PortRef port) const { return ways_.contains(port); }
  // The request, addressed to a port that it reaches.
  mad::Request to(PortRef port, mad::Request request) const;

 private:
  struct Way {
    mad::DirectedRoute route;
    std::uint64_t m_key = 0;
  };

  PortRef local_;
  std::map<PortRef, Way> ways_;
};

PortRef addressed_port_of(const Fabric& fabric, PortRef port);
// The switches' ports 0, and the other nodes' ports that are active.
std::vector<PortRef> addressed_ports(const Fabric& fabric);

// The reply to mad::port_info() from a port of this fabric.
Port decoded_port(const Fabric& fabric, PortRef port, mad::Data data);

// Addresses a query of the SA as a program on this port would. The port has settings.
mad::Request to_administrator(const Port& local, mad::Request request);
// The lightest query that a program needs answered to connect: a path to the manager itself.
mad::Request administrator_probe(const Port& local, Lid manager);
// "No such path" is an answer too.
bool is_administrators_answer(const mad::Reply& reply);

}  // namespace ibwarden::sm
