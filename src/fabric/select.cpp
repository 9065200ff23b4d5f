#include "ibwarden/fabric/select.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "ibwarden/fabric/cages.hpp"
#include "ibwarden/fabric/host_list.hpp"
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

std::vector<Match> whole_nodes(std::span<const NodeId> ids) {
  std::vector<Match> matches;
  matches.reserve(ids.size());
  for (const NodeId id : ids) matches.push_back({id});
  return matches;
}

bool has_any_of(std::string_view words, std::string_view letters) {
  return words.find_first_of(letters) != std::string_view::npos;
}

bool is_glob(std::string_view words) { return has_any_of(words, "*?[\\"); }

struct NameAndPort {
  std::string_view name;
  std::uint64_t port = 0;
};

std::optional<NameAndPort> split_at_slash(std::string_view words) {
  const std::size_t slash = words.rfind('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto port = text::parse_unsigned(words.substr(slash + 1));
  if (!port) return std::nullopt;
  return NameAndPort{words.substr(0, slash), *port};
}

bool is_port_number(std::uint64_t port) { return port >= 1 && port <= kHighestPortNumber; }

bool is_device(const Node& node, std::string_view device) {
  return text::equal_ignoring_case(device_label(node), device) ||
         text::equal_ignoring_case(rdma_device(node), device) ||
         (device.starts_with("0x") && parse_guid(device) == node.guid);
}

bool may_be_a_kernels_name(std::string_view device) {
  return std::isalpha(static_cast<unsigned char>(device.front())) != 0 &&
         !text::lower(device).starts_with("hca-");
}

// Picks the device from one host's adapters. A description such as "HCA-3" gives no device name, so
// it matches only if no other adapter of the host could be the device.
std::vector<NodeId> those_that_are(const Fabric& fabric, const std::vector<NodeId>& adapters,
                                   std::string_view device) {
  std::vector<NodeId> sure;
  std::vector<NodeId> possible;
  for (const NodeId id : adapters) {
    if (is_device(fabric.node(id), device)) sure.push_back(id);
    if (rdma_device(fabric.node(id)).empty()) possible.push_back(id);
  }
  return sure.empty() && possible.size() == 1 && may_be_a_kernels_name(device) ? possible : sure;
}

std::vector<PortRef> cabled_ports(const Fabric& fabric, const Match& match) {
  std::vector<PortRef> ports = fabric.ports_of(match.node);
  std::erase_if(ports, [&](PortRef ref) {
    return !fabric.port(ref).peer || match.port.value_or(ref.port) != ref.port;
  });
  return ports;
}

// A switch's LID and GUID are those of its port 0, and stand for all of it.
Match match_of(const Fabric& fabric, PortRef port, std::optional<Lid> lid = std::nullopt) {
  if (fabric.node(port.node).is_switch()) return {port.node, std::nullopt, lid};
  return {port.node, port.port, lid};
}

}  // namespace

std::vector<NodeId> Selection::nodes() const {
  std::vector<NodeId> ids;
  for (const Match& match : found) {
    if (ids.empty() || ids.back() != match.node) ids.push_back(match.node);
  }
  return ids;
}

Resolver::Resolver(const Fabric& fabric) : fabric_(fabric), names_(fabric) {
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      const Lid lid = fabric.port(port).lid;
      if (is_unicast(lid) && !is_further_plane(fabric, port)) base_lids_.emplace(lid, port);
    }
  }
}

Selection Resolver::find(std::string_view words) const {
  return select(words, Globs::yes, Among::nodes);
}

Selection Resolver::find_exact(std::string_view words) const {
  return select(words, Globs::no, Among::nodes);
}

std::vector<Match> Resolver::find_one(std::string_view word) const {
  return select_word(text::trim(word), Globs::no);
}

Selection Resolver::select(std::string_view words, Globs globs, Among among) const {
  words = text::trim(words);
  Selection selection;
  if (may_be_a_host_list(words) && (among == Among::cabled_hosts || names_.called(words).empty())) {
    selection = select_list(words, among);
  }
  if (selection.found.empty()) selection = {select_among(words, globs, among)};
  std::vector<Match>& found = selection.found;
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return selection;
}

Selection Resolver::select_list(std::string_view list, Among among) const {
  Selection selection;
  std::set<Match> found;
  for (std::string& name : names_of_host_list(list)) {
    const std::vector<Match> matches = select_among(name, Globs::no, among);
    found.insert(matches.begin(), matches.end());
    if (matches.empty()) selection.missing.push_back(std::move(name));
  }
  selection.found.assign(found.begin(), found.end());
  return selection;
}

// In a host list, host names and 'all' take precedence over an adapter that has the same word as
// its description.
std::vector<Match> Resolver::select_among(std::string_view word, Globs globs, Among among) const {
  if (among == Among::cabled_hosts && by_number(word).empty()) {
    std::vector<Match> ports = narrowed(by_address(word, Globs::no), among);
    if (!ports.empty()) return ports;
  }
  return narrowed(select_word(word, globs), among);
}

// "leaf1" of "leaf1/1/17/2", unless a node's own name takes up more of the word.
std::optional<std::string_view> Resolver::name_before_cage(std::string_view word) const {
  constexpr std::size_t kLongestLabel = 16;
  const std::size_t first = word.size() - std::min(word.size(), kLongestLabel);
  for (std::size_t at = word.find('/', first); at != std::string_view::npos;
       at = word.find('/', at + 1)) {
    if (!parse_cage_label(word.substr(at + 1))) continue;
    const bool is_in_a_name =
        !names_.called(word).empty() ||
        (word.rfind('/') != at && !names_.called(word.substr(0, word.rfind('/'))).empty());
    if (is_in_a_name) break;
    return word.substr(0, at);
  }
  return std::nullopt;
}

std::vector<Match> Resolver::select_word(std::string_view word, Globs globs) const {
  if (const auto name = name_before_cage(word)) {
    // A label alone would read as LID 1, and a cage of that switch.
    if (parse_cage_label(word)) return {};
    std::vector<Match> switches = without_slash(*name, globs);
    std::erase_if(switches,
                  [&](const Match& match) { return !takes_cage_labels(fabric_.node(match.node)); });
    for (Match& match : switches)
      match = {match.node, parse_cage_label(word.substr(name->size() + 1))};
    return switches;
  }
  std::vector<Match> matches = without_slash(word, globs);
  const auto split = split_at_slash(word);
  if (!matches.empty() || !split || !is_port_number(split->port)) return matches;
  matches = without_slash(split->name, globs);
  for (Match& match : matches) match = {match.node, static_cast<PortNumber>(split->port)};
  return matches;
}

std::vector<Match> Resolver::without_slash(std::string_view word, Globs globs) const {
  const bool globbed = globs == Globs::yes && is_glob(word);
  std::vector<NodeId> named = names_.called(word);
  if (named.empty() && globbed) named = nodes_named(fabric_, word);
  if (!named.empty()) return whole_nodes(named);
  if (std::vector<Match> numbered = by_number(word); !numbered.empty()) return numbered;
  return by_address(word, globs);
}

// HOST, HOST:DEVICE, HOST:DEVICE:PORT, or a description that differs in the host's domain.
std::vector<Match> Resolver::by_address(std::string_view word, Globs globs) const {
  const auto fields = text::split(word, has_any_of(word, ":") ? ':' : ' ');
  if (fields.empty() || fields.size() > 3) return {};
  std::optional<unsigned> port;
  if (fields.size() == 3) {
    const auto given = text::parse_unsigned(fields[2]);
    if (!given || !is_port_number(*given)) return {};
    port = *given;
  }
  const std::string_view device = fields.size() > 1 ? fields[1] : "";
  // With a blank it is a description, which must be there as it is written.
  if (!has_any_of(word, ":") && !device.empty()) {
    return port ? std::vector<Match>() : whole_nodes(names_.find(fields[0], device));
  }
  const std::vector<NodeId> nodes = by_host(fields[0], globs);
  return fields.size() == 1 ? whole_nodes(nodes) : on_hosts(nodes, device, port);
}

std::vector<Match> Resolver::by_number(std::string_view word) const {
  std::vector<Match> matches;
  const auto value = text::parse_unsigned(word);
  if (value && *value <= kHighestUnicastLid) {
    constexpr unsigned kMostFurtherLids = 127;
    const auto lid = static_cast<Lid>(*value);
    const auto lowest = static_cast<Lid>(number(lid) - std::min(number(lid), kMostFurtherLids));
    for (auto at = base_lids_.lower_bound(lowest); at != base_lids_.upper_bound(lid); ++at) {
      if (!holds_lid(fabric_.port(at->second), lid)) continue;
      matches.push_back(match_of(fabric_, at->second, lid));
    }
    return matches;
  }
  // Sixteen digits without "0x" may be decimal or hexadecimal.
  Guid guid{value.value_or(0)};
  if (names_.with_guid(guid).empty()) guid = parse_guid(word).value_or(Guid{});
  for (const NodeId id : names_.with_guid(guid)) {
    const std::vector<PortRef> ports = fabric_.ports_of(id);
    const auto holder =
        std::ranges::find(ports, guid, [&](PortRef port) { return fabric_.port(port).guid; });
    matches.push_back(holder == ports.end() ? Match{id} : match_of(fabric_, *holder));
  }
  return matches;
}

std::vector<NodeId> Resolver::by_host(std::string_view word, Globs globs) const {
  const std::string host = without_user(word);
  if (text::equal_ignoring_case(host, "all")) return nodes_where(fabric_, is_host_adapter);
  const std::span<const NodeId> named = names_.of_host(host);
  if (!named.empty()) return {named.begin(), named.end()};
  return globs == Globs::yes && is_glob(host) ? nodes_named(fabric_, host) : std::vector<NodeId>();
}

std::vector<Match> Resolver::on_hosts(std::vector<NodeId> adapters, std::string_view device,
                                      std::optional<unsigned> port) const {
  std::erase_if(adapters, [&](NodeId id) { return !is_host_adapter(fabric_.node(id)); });
  std::vector<Match> matches;
  if (device.empty()) {
    matches = whole_nodes(adapters);
  } else {
    std::map<std::string, std::vector<NodeId>> by_name;
    for (const NodeId id : adapters) by_name[host_name(fabric_.node(id))].push_back(id);
    by_name.erase("");
    for (const auto& [name, ids] : by_name) {
      for (const NodeId id : those_that_are(fabric_, ids, device)) matches.push_back({id});
    }
  }
  if (port) {
    for (Match& match : matches) match.port = static_cast<PortNumber>(*port);
  }
  return matches;
}

std::vector<Match> Resolver::narrowed(std::vector<Match> matches, Among among) const {
  if (among == Among::nodes) return matches;
  std::vector<Match> ports;
  for (const Match& match : matches) {
    if (!is_host_adapter(fabric_.node(match.node))) continue;
    for (const PortRef port : cabled_ports(fabric_, match)) {
      if (match.port || !is_further_plane(fabric_, port)) ports.push_back({port.node, port.port});
    }
  }
  return ports;
}

Match Resolver::only_match(std::string_view words) const {
  const Selection selection = find(words);
  const std::vector<NodeId> nodes = selection.nodes();
  if (nodes.size() > 1) {
    const Node& example = fabric_.node(nodes.front());
    throw Error(fmt::format("'{}' matches {} nodes", words, nodes.size()),
                fmt::format("give a whole description or a GUID, such as '{}' or {}",
                            example.name(), example.guid));
  }
  if (nodes.empty()) {
    throw Error(fmt::format("no node has the name, GUID or LID '{}'", words),
                "'ibwarden discover --list nodes' shows them");
  }
  return selection.found.size() == 1 ? selection.found.front() : Match{nodes.front()};
}

NodeId Resolver::node(std::string_view words) const { return only_match(words).node; }

PortRef Resolver::port(std::string_view words) const {
  words = text::trim(words);
  if (const auto name = name_before_cage(words)) {
    if (parse_cage_label(words)) {
      throw Error(fmt::format("'{}' does not say which switch it is on", words),
                  fmt::format("write SWITCH/{}", words));
    }
    const Match named = only_match(*name);
    const PortRef caged{named.node, parse_cage_label(words.substr(name->size() + 1)).value()};
    const Node& owner = fabric_.node(caged.node);
    if (!named.port && takes_cage_labels(owner) && owner.has_port(caged.port)) return caged;
    throw Error(
        fmt::format("'{}' is not known to have the cage that '{}' names", owner.name(), words),
        fmt::format("write NODE/PORT, with a port from 1 to {}", owner.port_count()));
  }
  auto split = split_at_slash(words);
  const bool slash_is_in_name =
      split && find(split->name).found.empty() && !names_.called(words).empty();
  if (slash_is_in_name) split.reset();
  const Match match = only_match(split ? split->name : words);
  const Node& node = fabric_.node(match.node);
  // As in "leaf1/17/3", which is no label.
  const bool has_two_ports = split && match.port && node.is_switch();
  if (has_two_ports) {
    throw Error(
        fmt::format("'{}' does not name one port", words),
        "write SWITCH/PORT, or SWITCH/1/CAGE/HALF with a cage from 1 to 32 and a half of 1 or 2");
  }
  if (split || match.port) {
    const std::uint64_t given = split ? split->port : number(match.port.value());
    if (given >= 1 && given <= node.port_count()) {
      return {match.node, static_cast<PortNumber>(given)};
    }
  } else if (const auto cabled = cabled_ports(fabric_, match); cabled.size() == 1) {
    return cabled.front();
  }
  throw Error(fmt::format("'{}' does not name one port", words),
              fmt::format("write NODE/PORT, with a port from 1 to {}", node.port_count()));
}

RouteEnd Resolver::route_end(std::string_view words) const {
  const auto split = split_at_slash(words);
  const auto caged = name_before_cage(words);
  const bool has_port = caged || (split && nodes_named(fabric_, words).empty());
  const Match match = only_match(caged.value_or(has_port && split ? split->name : words));
  const bool is_switch = fabric_.node(match.node).is_switch();
  if (is_switch && has_port) {
    throw Error(fmt::format("'{}' is a port of a switch, and has no LID of its own", words),
                "name the switch alone, or the host on that port");
  }
  const PortRef end = is_switch ? PortRef{match.node, kManagementPort} : port(words);
  return {end, match.lid && !has_port ? *match.lid : fabric_.lid(end)};
}

HostPorts Resolver::host_ports(std::string_view list) const {
  Selection selection = select(list, Globs::yes, Among::cabled_hosts);
  if (selection.found.empty()) {
    throw Error(fmt::format("'{}' names no host that is on the fabric", list),
                "write a list like gpu[01-16],oss1; 'ibwarden discover --list hosts' shows them");
  }
  HostPorts hosts{.missing = std::move(selection.missing)};
  for (const Match& match : selection.found)
    hosts.ports.push_back({match.node, match.port.value()});
  return hosts;
}

std::optional<PortRef> Resolver::port_at(const HostAddress& address) const {
  const std::vector<Match> found =
      narrowed(on_hosts(by_host(address.name, Globs::no), address.device, address.port),
               Among::cabled_hosts);
  if (found.size() != 1) return std::nullopt;
  return PortRef{found.front().node, found.front().port.value()};
}

NodeId select_node(const Fabric& fabric, std::string_view words) {
  return Resolver(fabric).node(words);
}

PortRef select_port(const Fabric& fabric, std::string_view words) {
  return Resolver(fabric).port(words);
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

}  // namespace ibwarden
