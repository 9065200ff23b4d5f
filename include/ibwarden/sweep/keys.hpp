#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden::sweep {

// The M_Key of each port. Keys are never guessed, since each wrong one raises a trap.
struct Keys {
  std::uint64_t common = 0;  // for a port that has none of its own
  std::map<Guid, std::uint64_t> by_port;
  // A probe needs the key of a port that it has not met yet, so it goes by what the manager saw.
  std::map<std::pair<Guid, PortNumber>, Guid> neighbours;

  std::uint64_t of(Guid port) const;
  std::uint64_t beyond(Guid port, PortNumber number) const;
};

// Reads OpenSM's guid2mkey, and the file "neighbors" beside it if there is one. Throws Error.
Keys read_keys(const std::string& guid2mkey);

}  // namespace ibwarden::sweep
