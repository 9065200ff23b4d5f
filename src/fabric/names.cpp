#include "ibwarden/fabric/names.hpp"

#include <algorithm>
#include <cctype>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden {
namespace {

std::string without_domain(const std::string& host) {
  return host.find(' ') == std::string::npos ? host.substr(0, host.find('.')) : host;
}

template <typename Index, typename Key>
void enter(Index& index, Key key, NodeId id) {
  if (key == Key{}) return;
  std::vector<NodeId>& ids = index[std::move(key)];
  if (ids.empty() || ids.back() != id) ids.push_back(id);
}

template <typename Index, typename Key>
std::span<const NodeId> entered(const Index& index, const Key& key) {
  const auto found = index.find(key);
  return found == index.end() ? std::span<const NodeId>() : found->second;
}

}  // namespace

std::string host_name(const Node& node) {
  std::string name = node.name();
  if (name.starts_with("MF0;")) return name.substr(4, name.find(':') - 4);
  if (node.is_switch()) return name;
  const bool factory = name.find("Mellanox Technologies") != std::string::npos ||
                       name.find("Infiniband HCA") != std::string::npos ||
                       text::trim(node.description).empty();
  return factory && node.alias.empty() ? "" : name.substr(0, name.find(' '));
}

std::optional<Board> board_of(const Node& node) {
  if (!node.is_switch() || !node.description.starts_with("MF0;")) return std::nullopt;
  const std::vector<std::string_view> parts = text::split(text::trim(node.description), '/');
  if (parts.size() < 3) return std::nullopt;
  const std::string_view board = parts[parts.size() - 2];
  const bool is_line = board.starts_with('L');
  if ((!is_line && !board.starts_with('S')) || !parts.back().starts_with('U')) return std::nullopt;
  const auto slot = text::parse_unsigned(board.substr(1));
  const auto chip = text::parse_unsigned(parts.back().substr(1));
  if (!slot || !chip) return std::nullopt;
  return Board{is_line ? Board::Kind::line : Board::Kind::spine, static_cast<unsigned>(*slot),
               static_cast<unsigned>(*chip)};
}

bool is_spine_chip(const Node& node) {
  const auto board = board_of(node);
  return board && board->kind == Board::Kind::spine;
}

bool is_internal(const Fabric& fabric, const Link& link) {
  const Node& a = fabric.node(link.a.node);
  const Node& b = fabric.node(link.b.node);
  if (a.is_aggregation_node() || b.is_aggregation_node()) return true;
  const auto board_a = board_of(a);
  const auto board_b = board_a ? board_of(b) : std::nullopt;
  return board_b && board_a->kind != board_b->kind;
}

bool has_own_name(const Node& node) {
  if (!node.alias.empty()) return true;
  if (node.is_switch()) {
    return !text::trim(node.description).empty() &&
           node.description.find("Mellanox Technologies") == std::string::npos;
  }
  const std::string host = without_domain(host_name(node));
  return !host.empty() && host != "localhost" && host != "(none)";
}

std::string family_of(const Node& node) {
  return has_own_name(node) ? text::without_digits(host_name(node)) : node.description;
}

std::string port_name(const Fabric& fabric, PortRef port) {
  return fmt::format("{} port {}", fabric.node(port.node).name(), port.port);
}

std::string name_key(std::string_view name) {
  std::string key;
  for (const unsigned char byte : text::trim(name)) {
    // The second byte of a no-break space.
    if (byte == 0xa0 && key.ends_with('\xc2')) {
      key.pop_back();
      if (!key.ends_with(' ')) key += ' ';
      continue;
    }
    const char plain = std::isspace(byte) != 0 ? ' ' : static_cast<char>(std::tolower(byte));
    if (plain != ' ' || !key.ends_with(' ')) key += plain;
  }
  return key;
}

std::optional<Guid> parse_guid(std::string_view words) {
  constexpr std::size_t kDigits = 16;
  std::string digits = text::lower(words);
  if (digits.starts_with("s-") || digits.starts_with("h-") || digits.starts_with("r-")) {
    digits.erase(0, 2);
  }
  std::erase(digits, ':');
  const auto value = text::parse_hex(digits);
  if (!value || (!digits.starts_with("0x") && digits.size() != kDigits)) return std::nullopt;
  return Guid{*value};
}

NameIndex::NameIndex(const Fabric& fabric) {
  for (const NodeId id : fabric.ids()) {
    const Node& node = fabric.node(id);
    const std::string name = name_key(node.name());
    const std::string host = name_key(host_name(node));
    enter(exact_, node.name(), id);
    enter(names_, name, id);
    enter(names_, name_key(node.description), id);
    enter(guids_, node.guid, id);
    for (const Port& port : node.ports) enter(guids_, port.guid, id);
    enter(hosts_, host, id);
    enter(short_hosts_, without_domain(host), id);
    if (!node.is_switch() && !host.empty() && name.starts_with(host)) {
      enter(devices_, without_domain(host) + name.substr(host.size()), id);
    }
  }
}

std::span<const NodeId> NameIndex::find(std::string_view words) const {
  auto found = entered(exact_, std::string(words));
  if (!found.empty()) return found;
  const std::string key = name_key(words);
  found = entered(names_, key);
  if (found.empty()) found = entered(guids_, parse_guid(key).value_or(Guid{}));
  if (found.empty()) found = of_host(key);
  const std::size_t gap = key.find_first_of(" /:");
  if (found.empty() && gap != std::string::npos)
    found = find(key.substr(0, gap), key.substr(gap + 1));
  return found;
}

std::span<const NodeId> NameIndex::find(std::string_view host, std::string_view device) const {
  return entered(devices_, without_domain(name_key(host)) + " " + name_key(device));
}

std::vector<NodeId> NameIndex::called(std::string_view words) const {
  auto found = entered(exact_, std::string(words));
  if (found.empty()) found = entered(names_, name_key(words));
  return {found.begin(), found.end()};
}

std::span<const NodeId> NameIndex::with_guid(Guid guid) const { return entered(guids_, guid); }

std::span<const NodeId> NameIndex::of_host(std::string_view host) const {
  const std::string key = name_key(host);
  const auto found = entered(hosts_, key);
  return found.empty() ? entered(short_hosts_, without_domain(key)) : found;
}

}  // namespace ibwarden
