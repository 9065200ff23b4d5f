#pragma once

#include <cstdint>
#include <optional>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden {

// What a program asks the subnet administrator before it connects. A switch's port is 0.
struct PathQuery {
  PortRef source;
  PortRef destination;
  std::optional<std::uint64_t> service_id;
  std::optional<std::uint16_t> pkey;
  std::optional<std::uint16_t> qos_class;

  auto operator<=>(const PathQuery&) const = default;
};

struct PathAnswer {
  PathQuery query;
  std::optional<ServiceLevel> sl;  // nothing if the SA answered that there is no such path

  bool operator==(const PathAnswer&) const = default;
};

}  // namespace ibwarden
