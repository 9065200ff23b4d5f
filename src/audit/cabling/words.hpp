#pragma once

#include <string>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/report.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {

// "leaf001 port 5", or "leaf001" for a switch's own port.
inline std::string port_words(const Fabric& fabric, PortRef port) {
  return port.port == kManagementPort ? fabric.node(port.node).name() : port_name(fabric, port);
}

inline PortPlace noted_place(const Fabric& fabric, NodeId id, std::string note) {
  PortPlace place = place_of(fabric, id);
  place.note = std::move(note);
  return place;
}

// "1 cable is", "2 cables are".
inline std::string counted_that(std::size_t count, std::string_view noun, std::string_view one,
                                std::string_view many) {
  return fmt::format("{} {}", text::counted(count, noun), count == 1 ? one : many);
}

}  // namespace ibwarden::audit
