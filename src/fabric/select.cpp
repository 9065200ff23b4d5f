#include "ibwarden/fabric/select.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden {
namespace {

template <typename Predicate>
std::vector<NodeId> nodes_where(const Fabric& fabric, Predicate matches) {
  std::vector<NodeId> ids = fabric.ids();
  std::erase_if(ids, [&](NodeId id) { return !matches(fabric.node(id)); });
  return ids;
}

std::vector<NodeId> nodes_meant(const Fabric& fabric, std::string_view words) {
  std::vector<NodeId> named = nodes_named(fabric, words);
  const auto value = text::parse_unsigned(words);
  if (!named.empty() || !value) return named;
  return *value <= kHighestUnicastLid ? nodes_with_lid(fabric, static_cast<Lid>(*value))
                                      : nodes_with_guid(fabric, Guid{*value});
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

std::vector<NodeId> nodes_named(const Fabric& fabric, std::string_view pattern) {
  const std::string wanted(text::trim(pattern));
  const auto fits = [&](const std::string& name) {
    return !name.empty() && (text::equal_ignoring_case(name, wanted) ||
                             fnmatch(wanted.c_str(), name.c_str(), FNM_CASEFOLD) == 0);
  };
  return nodes_where(fabric, [&](const Node& node) {
    return fits(node.name()) || fits(std::string(text::trim(node.description))) ||
           fits(host_name(node));
  });
}

std::vector<NodeId> nodes_with_guid(const Fabric& fabric, Guid guid) {
  return nodes_where(fabric, [&](const Node& node) {
    return guid != Guid{} &&
           (node.guid == guid || std::ranges::count(node.ports, guid, &Port::guid) > 0);
  });
}

std::vector<NodeId> nodes_with_lid(const Fabric& fabric, Lid lid) {
  return nodes_where(fabric, [&](const Node& node) {
    return std::ranges::any_of(node.ports, [&](const Port& port) { return holds_lid(port, lid); });
  });
}

NodeId select_node(const Fabric& fabric, std::string_view words) {
  const std::vector<NodeId> found = nodes_meant(fabric, words);
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw Error(fmt::format("no node has the name, GUID or LID '{}'", words),
                "'ibwarden discover --list nodes' shows them");
  }
  const Node& example = fabric.node(found.front());
  throw Error(fmt::format("'{}' fits {} nodes", words, found.size()),
              fmt::format("give a whole description or a GUID, such as '{}' or {}", example.name(),
                          example.guid));
}

PortRef select_port(const Fabric& fabric, std::string_view words) {
  const std::size_t slash = words.rfind('/');
  const auto given = slash == std::string_view::npos
                         ? std::nullopt
                         : text::parse_unsigned(words.substr(slash + 1));
  const NodeId id = select_node(fabric, given ? words.substr(0, slash) : words);
  const Node& node = fabric.node(id);
  if (given && *given >= 1 && *given <= node.port_count()) {
    return {id, static_cast<PortNumber>(*given)};
  }
  std::vector<PortRef> cabled = fabric.ports_of(id);
  std::erase_if(cabled, [&](PortRef ref) { return !fabric.port(ref).peer; });
  if (!given && cabled.size() == 1) return cabled.front();
  throw Error(fmt::format("'{}' does not name one port", words),
              fmt::format("write NODE/PORT, with a port from 1 to {}", node.port_count()));
}

}  // namespace ibwarden
