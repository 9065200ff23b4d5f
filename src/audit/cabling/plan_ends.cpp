#include "plan_ends.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>

#include "ibwarden/fabric/cages.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

using EndKind = PlannedEnd::Kind;

// No chassis has more chips, and a name that so many share is of no use.
constexpr std::size_t kMostBoards = 256;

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

// Returns the node that fits if there is exactly one, no nodes if none fits, and all nodes if
// several fit.
template <typename Fits>
std::span<const NodeId> narrowed(std::span<const NodeId> nodes, Fits fits) {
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

// One known node followed by a port is enough. If the names are unknown, or the line is a single
// cell and so may be a sentence, it must give both ends.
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

// "leaf001/5" or "gpu07:mlx5_3:1". LIDs change during a plan's life, so a bare number is never read
// as a LID.
std::optional<PortRef> PlanResolver::port_in_one_cell(const PlanRow::End& end) const {
  if (!end.port.empty() || !looks_like_a_node(end.node) || names_a_node(end.node)) return {};
  const std::vector<Match> found = resolver_.find_one(end.node);
  if (found.size() != 1) return std::nullopt;
  const auto& [node, port, lid] = found.front();
  if (!port || !fabric_.node(node).has_port(*port)) return std::nullopt;
  return PortRef{node, *port};
}

// What the port's cell says, given what kind of node the row names.
std::optional<PortCell> PlanResolver::port_cell_of(const PlanRow::End& end,
                                                   std::span<const NodeId> nodes) const {
  const bool of_a_switch = !nodes.empty() && fabric_.node(nodes.front()).is_switch();
  auto cell = parse_port_cell(end.port, end.node);
  if (of_a_switch) {
    return cell && cell->device.empty() && cell->unit.value_or(1) == 1 ? cell : std::nullopt;
  }
  if (nodes.empty()) return cell;
  // If the row already names one adapter, its port cell need not choose among the host's adapters.
  const bool names_a_host = nodes.size() > 1 || resolver_.names().called(end.node).empty();
  if (names_a_host && end.adapters == PlanRow::Adapters::by_number) {
    const auto numbered = parse_adapter_cell(end.port);
    const bool is_a_port_of_the_only = nodes.size() == 1 && numbered && !numbered->number &&
                                       fabric_.node(nodes.front()).port_count() > 1;
    if (numbered && !is_a_port_of_the_only) cell = numbered;
  }
  if (cell && !cell->unit && cell->device.empty() &&
      end.adapters == PlanRow::Adapters::first_unnamed) {
    cell->unit = 1;
  }
  if (!cell || !cell->unit) return cell;
  // Nothing says which of "mlx5_0" and "mlx5_1" is the first, so such a row stays ambiguous.
  const std::string device = fmt::format("hca-{}", *cell->unit);
  const bool numbers_its_adapters =
      std::ranges::any_of(nodes.first(std::min(nodes.size(), kMostBoards)), [&](NodeId id) {
        return name_key(fabric_.node(id).name()).find(" hca-") != std::string::npos;
      });
  const bool is_the_only = nodes.size() == 1 && cell->unit == 1;
  if (!is_the_only && (numbers_its_adapters || nodes.size() == 1)) cell->device = device;
  return cell;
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
  const auto cell = port_cell_of(end, nodes);
  if (!cell) return unresolved(EndKind::bad, why_no_port(end.port));

  std::string name = fmt::format("{:.100}", end.node);
  if (cell->board) {
    nodes = narrowed(nodes, [&](NodeId id) { return board_of(fabric_.node(id)) == cell->board; });
    name += fmt::format(" {}{:02}/U{}", cell->board->kind == Board::Kind::line ? 'L' : 'S',
                        cell->board->slot, cell->board->chip);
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

  if (cell->is_by_cage && !takes_cage_labels(node)) {
    return unresolved(
        EndKind::bad,
        fmt::format("'{}' is not known to have cages and halves, as in '{:.40}'", name, end.port));
  }
  // If the row names an adapter but no port, and the adapter has one cable, either port is
  // accepted.
  if (!cell->number && !cell->device.empty() && node.cable_count() == 1) {
    const std::vector<PortRef> ports = fabric_.ports_of(nodes.front());
    const auto is_cabled = [&](PortRef port) { return fabric_.port(port).peer.has_value(); };
    return {EndKind::found, *std::ranges::find_if(ports, is_cabled)};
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
