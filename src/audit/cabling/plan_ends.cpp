#include "plan_ends.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

using EndKind = PlannedEnd::Kind;

// What a port's cell says. It may narrow the node down, too.
struct PortCell {
  std::optional<PortNumber> number;
  std::optional<Board> board;
  std::string device;
};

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

// Last come an adapter's "mlx5_0", "mlx5_0/1" and "mlx5_0:1".
std::optional<PortCell> parse_port_cell(const std::string& cell) {
  const std::string key = name_key(cell);
  std::string_view words = key;
  if (words.empty()) return PortCell{};
  if (const auto port = plain_port(words)) return PortCell{port};
  if (take_prefix(words, "blade")) return blade_port(words);
  if (std::isalpha(static_cast<unsigned char>(words.front())) == 0) return std::nullopt;
  const std::size_t gap = words.find_first_of("/: ");
  if (gap == std::string_view::npos) return PortCell{.device = key};
  const auto port = plain_port(text::trim(words.substr(gap + 1)));
  return port ? std::optional(PortCell{.number = port, .device = key.substr(0, gap)})
              : std::nullopt;
}

bool says_nothing(const std::string& cell) {
  constexpr std::array<std::string_view, 8> kWords = {"",      "-",      "n/a",  "none",
                                                      "spare", "unused", "free", "empty"};
  return std::ranges::count(kWords, text::lower(cell)) > 0;
}

// "Rack 2" would pass for port 2 of a device.
bool is_surely_a_port(const std::string& cell) {
  const auto port = parse_port_cell(cell);
  return port &&
         (port->device.empty() ? port->number.has_value() : port->device.starts_with("mlx"));
}

// Such as "leaf9", but not "Cables" or "Hall 2".
bool looks_like_a_node(const std::string& cell) {
  const std::string word = cell.substr(0, cell.find(' '));
  return std::ranges::any_of(word, [](unsigned char c) { return std::isalpha(c) != 0; }) &&
         std::ranges::any_of(word, [](unsigned char c) { return std::isdigit(c) != 0; });
}

// The one that fits, or else all of them, or none if none fits.
template <typename Fits>
std::span<const NodeId> narrowed(std::span<const NodeId> nodes, Fits fits) {
  // No chassis has more chips, and a name that so many share is of no use.
  constexpr std::size_t kMostBoards = 256;
  if (nodes.size() > kMostBoards) return nodes;
  const auto count = std::ranges::count_if(nodes, fits);
  if (count == 1) return {&*std::ranges::find_if(nodes, fits), 1};
  return count == 0 ? std::span<const NodeId>() : nodes;
}

}  // namespace

// The other dumps list only the ports that are up.
PlanResolver::PlanResolver(const Snapshot& snapshot)
    : fabric_(snapshot.fabric),
      resolver_(fabric_),
      knows_port_counts_(snapshot.origin.was_swept() ||
                         (snapshot.origin.describes_ports() && snapshot.complete())) {}

// A node of the fabric with a port is enough. Unknown names, and the words of a lone cell, which
// may be a sentence, must give both ends.
bool PlanResolver::reads_as_a_cable(const std::vector<std::string>& cells) const {
  const bool lone = cells.size() == 1;
  std::istringstream sentence(lone ? cells.front() : "");
  const std::vector<std::string> words =
      lone ? std::vector<std::string>(std::istream_iterator<std::string>(sentence), {}) : cells;
  if (words.size() < 3) return false;
  std::size_t ends = 0;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (!is_surely_a_port(words[i + 1])) continue;
    const bool known = names_a_node(words[i]);
    if (known && !lone) return true;
    if (!known && !looks_like_a_node(words[i])) continue;
    ++ends;
    ++i;
  }
  return ends >= 2;
}

// "leaf001/5" or "gpu07:mlx5_3:1". A plan outlasts LIDs, so a number alone is never one.
std::optional<PortRef> PlanResolver::port_in_one_cell(const PlanRow::End& end) const {
  if (!end.port.empty() || !looks_like_a_node(end.node) || names_a_node(end.node)) return {};
  const std::vector<Match> found = resolver_.find_one(end.node);
  if (found.size() != 1) return std::nullopt;
  const auto& [node, port, lid] = found.front();
  if (!port || !fabric_.node(node).has_port(*port)) return std::nullopt;
  return PortRef{node, *port};
}

PlannedEnd PlanResolver::resolve(const PlanRow::End& end) const {
  if (const auto port = port_in_one_cell(end)) return {EndKind::found, *port};
  std::span<const NodeId> nodes = resolver_.names().find(end.node);
  const auto unresolved = [&](EndKind kind, std::string trouble) {
    return PlannedEnd{.kind = kind, .candidates = nodes, .trouble = std::move(trouble)};
  };
  if (nodes.empty() && says_nothing(end.node)) {
    return unresolved(says_nothing(end.port) ? EndKind::blank : EndKind::bad,
                      "a node is not named");
  }
  const auto cell = parse_port_cell(end.port);
  const bool of_a_switch = !nodes.empty() && fabric_.node(nodes.front()).is_switch();
  if (!cell || (of_a_switch && !cell->device.empty())) {
    return unresolved(EndKind::bad, fmt::format("'{:.40}' is not a port", end.port));
  }

  std::string name = fmt::format("{:.100}", end.node);
  if (cell->board) {
    nodes = narrowed(nodes, [&](NodeId id) { return board_of(fabric_.node(id)) == cell->board; });
    name += fmt::format(" L{:02}/U{}", cell->board->slot, cell->board->chip);
  } else if (!cell->device.empty()) {
    const bool named_twice = nodes.size() == 1 && name_key(end.node).ends_with(" " + cell->device);
    if (!named_twice) nodes = resolver_.names().find(end.node, cell->device);
    if (!named_twice) name += fmt::format(" {:.40}", cell->device);
  }
  const auto absent = [&](std::string trouble) {
    return PlannedEnd{EndKind::absent, {}, {}, name, cell->number, std::move(trouble)};
  };
  if (nodes.empty()) return absent(fmt::format("no node is named '{}'", name));
  const Node& node = fabric_.node(nodes.front());
  if (nodes.size() > 1) {
    return unresolved(EndKind::ambiguous,
                      fmt::format("'{}' fits {} nodes, such as '{}' ({})", name,
                                  text::with_commas(nodes.size()), node.name(), node.guid));
  }

  if (!cell->number && node.port_count() != 1) {
    return unresolved(EndKind::bad, fmt::format("no port of '{}' is given", name));
  }
  const PortNumber port = cell->number.value_or(PortNumber{1});
  if (node.has_port(port)) return {EndKind::found, {nodes.front(), port}};
  const std::string lack = fmt::format("'{}' has no port {}", name, port);
  return knows_port_counts_ ? unresolved(EndKind::bad, lack) : absent(lack);
}

}  // namespace ibwarden::audit
