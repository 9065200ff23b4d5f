#include "sheet/labels.hpp"

#include <cstring>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {

std::string chassis_name(const Node& node) {
  if (!node.is_switch() || !node.alias.empty()) return node.name();
  const auto board = board_of(node);
  if (!board) return host_name(node);
  return fmt::format("{} {} board {} chip {}", host_name(node),
                     board->kind == Board::Kind::line ? "line" : "spine", board->slot, board->chip);
}

// Each of the 32 cages holds two ports, and port 65 is inside. A switch whose ports are split has
// more, and numbers them otherwise. The word keeps a spreadsheet from reading the label as a date.
std::string port_label(const Node& node, PortNumber port) {
  constexpr std::uint16_t kQuantum2 = 54002;
  constexpr unsigned kFrontPorts = 64;
  const bool has_cages = node.is_switch() && node.device_id == kQuantum2 && !board_of(node) &&
                         node.port_count() >= kFrontPorts && node.port_count() <= kFrontPorts + 1;
  if (!has_cages || port == kManagementPort || number(port) > kFrontPorts) return "";
  return fmt::format("cage 1/{}/{}", (number(port) + 1) / 2, 2 - number(port) % 2);
}

bool comes_before(const std::string& a, const std::string& b) {
  return strverscmp(text::lower(a).c_str(), text::lower(b).c_str()) < 0;
}

}  // namespace ibwarden::audit
