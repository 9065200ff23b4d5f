#pragma once

#include <optional>
#include <string>

#include "ibwarden/fabric/names.hpp"

namespace ibwarden::audit {

// What a port's cell says. It may narrow the node down, too.
struct PortCell {
  std::optional<PortNumber> number;
  std::optional<Board> board;
  std::string device;
  bool is_by_cage = false;
  std::optional<unsigned> unit;  // a switch's only chip, or the adapter HCA-N of a host
};

// Returns nothing if the cell is not a port. The cell may repeat the name of the node, as in "gpu07
// mlx5_0".
std::optional<PortCell> parse_port_cell(const std::string& cell, const std::string& node = {});

// "2" or "2/1" under the heading "HCA/Port", where the node is a host.
std::optional<PortCell> parse_adapter_cell(const std::string& cell);

// Explains why a cell is not a port and, if possible, what to write instead.
std::string why_no_port(const std::string& cell);

}  // namespace ibwarden::audit
