#include "port_cell.hpp"

#include <algorithm>
#include <cctype>

#include "ibwarden/fabric/cages.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

bool take_prefix(std::string_view& words, std::string_view prefix) {
  if (!words.starts_with(prefix)) return false;
  words = text::trim(words.substr(prefix.size()));
  return true;
}

std::optional<unsigned> take_digits(std::string_view& words) {
  const std::size_t count = std::min(words.find_first_not_of("0123456789"), words.size());
  const auto value = text::parse_unsigned(words.substr(0, count));
  words = text::trim(words.substr(count));
  return value && *value <= UINT16_MAX ? std::optional<unsigned>(*value) : std::nullopt;
}

// "21", "Port 21", "P21", "[21]", "IB1/21", or "21.0" from a column of numbers.
std::optional<PortNumber> plain_port(std::string_view words) {
  for (const char* prefix : {"port_", "port-", "port", "p", "ib1/", "ib 1/", "[", "#"}) {
    if (take_prefix(words, prefix)) break;
  }
  const auto value = take_digits(words);
  const bool whole = words.empty() || words == "]" || words == ".0" || words == ".00" ||
                     words == ",0" || words == ",00";
  if (!value || !whole || *value == 0 || *value > kHighestPortNumber) return std::nullopt;
  return static_cast<PortNumber>(*value);
}

// UFM's "Blade 04_Port 2/18" is port 18 of the second chip of line board 4.
std::optional<PortCell> blade_port(std::string_view words) {
  const auto slot = take_digits(words);
  take_prefix(words, "_");
  if (!slot || !take_prefix(words, "port")) return std::nullopt;
  const auto chip = take_digits(words);
  if (!chip || !take_prefix(words, "/") || !plain_port(words)) return std::nullopt;
  return PortCell{plain_port(words), Board{Board::Kind::line, *slot, *chip}};
}

// The number of "L04/" or "U2/", which is then taken off.
std::optional<unsigned> take_part(std::string_view& words, std::string_view letter) {
  std::string_view rest = words;
  const auto value = take_prefix(rest, letter) ? take_digits(rest) : std::nullopt;
  if (!value || !take_prefix(rest, "/")) return std::nullopt;
  words = rest;
  return value;
}

// ibdiagnet's "U1/P5", and "L04/U2/P18" or "S01/U1/P3" of a director.
std::optional<PortCell> chip_port(std::string_view words) {
  const auto line = take_part(words, "l");
  const auto spine = line ? std::nullopt : take_part(words, "s");
  const auto chip = take_part(words, "u");
  const auto port = plain_port(words);
  if (!chip || !port) return std::nullopt;
  if (line) return PortCell{port, Board{Board::Kind::line, *line, *chip}};
  if (spine) return PortCell{port, Board{Board::Kind::spine, *spine, *chip}};
  return PortCell{.number = port, .unit = chip};
}

// "mlx5_0", "mlx5_0/1" and "mlx5_0:1".
std::optional<PortCell> device_port(std::string_view words) {
  if (std::isalpha(static_cast<unsigned char>(words.front())) == 0) return std::nullopt;
  const std::size_t gap = words.find_first_of("/: ");
  const std::string device(words.substr(0, gap));
  if (gap == std::string_view::npos) return PortCell{.device = device};
  const auto port = plain_port(text::trim(words.substr(gap + 1)));
  return port ? std::optional(PortCell{.number = port, .device = device}) : std::nullopt;
}

std::string_view host_word(std::string_view name) {
  return name.substr(0, name.find_first_of(" ."));
}

}  // namespace

std::optional<PortCell> parse_port_cell(const std::string& cell, const std::string& node) {
  const std::string key = name_key(cell);
  std::string_view words = key;
  if (words.empty()) return PortCell{};
  if (const auto port = plain_port(words)) return PortCell{port};
  if (const auto port = parse_cage_label(words))
    return PortCell{.number = port, .is_by_cage = true};
  if (auto port = chip_port(words)) return port;
  const std::size_t blank = words.find(' ');
  if (blank != std::string_view::npos && host_word(words) == host_word(name_key(node))) {
    return parse_port_cell(key.substr(blank + 1));
  }
  return take_prefix(words, "blade") ? blade_port(words) : device_port(words);
}

std::optional<PortCell> parse_adapter_cell(const std::string& cell) {
  const std::vector<std::string_view> parts = text::split(cell, '/');
  const auto adapter = plain_port(text::trim(parts.front()));
  const auto port = parts.size() == 2 ? plain_port(text::trim(parts.back())) : std::nullopt;
  if (!adapter || (parts.size() > 1 && !port)) return std::nullopt;
  return PortCell{.number = port, .unit = number(*adapter)};
}

std::string why_no_port(const std::string& cell) {
  std::string why = fmt::format("'{:.40}' is not a port", cell);
  const std::string key = name_key(cell);
  std::string_view words = key;
  if (take_part(words, "l") && plain_port(words)) {
    return why +
           " of a chip; write it as in L04/U2/P18, because a director's front panel numbers its "
           "ports differently from its chips";
  }
  const bool has_only_numbers = key.find_first_not_of("0123456789/-.: ") == std::string::npos;
  const bool has_a_year = key.find("200") != std::string::npos;
  if (has_only_numbers && has_a_year && key.size() >= std::string_view("1/1/2001").size()) {
    return why + "; if a spreadsheet made a date of it, write it as in 'cage 1/17/2'";
  }
  return why;
}

}  // namespace ibwarden::audit
