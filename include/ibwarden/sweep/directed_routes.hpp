#pragma once

#include <map>
#include <optional>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/mad/request.hpp"
#include "ibwarden/sweep/keys.hpp"

namespace ibwarden::sweep {

// The shortest directed route to each addressed port of a snapshot. These routes keep working when
// LIDs and forwarding tables change.
class DirectedRoutes {
 public:
  // The snapshot has a local port. Routes go round `avoided` where they can.
  DirectedRoutes(const Snapshot& snapshot, const Keys& keys, std::optional<NodeId> avoided = {});

  PortRef local() const { return local_; }
  bool reaches(PortRef port) const { return ways_.contains(port); }
  const mad::DirectedRoute& route_to(PortRef port) const { return ways_.at(port).route; }
  // Addresses the request to a port for which reaches() is true.
  mad::Request to(PortRef port, mad::Request request) const;

 private:
  struct Way {
    mad::DirectedRoute route;
    std::uint64_t m_key = 0;
  };

  PortRef local_;
  std::map<PortRef, Way> ways_;
};

}  // namespace ibwarden::sweep
