#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden::sweep {

// The M_Key of each port. Keys are never guessed, since each wrong one raises a trap.
struct Keys {
  std::uint64_t common = 0;  // for a port that has none of its own
  std::map<Guid, std::uint64_t> by_port;
  // A probe needs the key of a port that is not discovered yet, so it uses the neighbours that
  // OpenSM recorded.
  std::map<std::pair<Guid, PortNumber>, Guid> neighbours;

  std::uint64_t of(Guid port) const;
  std::uint64_t beyond(Guid port, PortNumber number) const;
  bool operator==(const Keys&) const = default;
};

// Reads OpenSM's guid2mkey, and the file "neighbors" beside it if there is one. Throws Error.
Keys read_keys(const std::string& guid2mkey);

// Brings keys up to date, and says whether that changed them. It may be empty.
using KeyRenewal = std::function<bool(Keys&)>;

// Reads guid2mkey again whenever it has been written, as it is when a manager rotates the keys.
// `common` wins over the file's commonest key. While the file cannot be read, the keys stay as they
// are, and `say` is told once. A pipe can be read only once, so it gives an empty function.
KeyRenewal follow_keys(const std::string& guid2mkey, std::optional<std::uint64_t> common,
                       std::function<void(const std::string&)> say);

}  // namespace ibwarden::sweep
