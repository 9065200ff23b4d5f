#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/names.hpp"

// What a user's words mean in a fabric, in any option or file. docs/reference/names.md has the
// spellings.
namespace ibwarden {

// A node, and its port or LID if the words name one.
struct Match {
  NodeId node{};
  std::optional<PortNumber> port;  // as it was written, so the node may lack it
  std::optional<Lid> lid;

  auto operator<=>(const Match&) const = default;
};

struct Selection {
  std::vector<Match> found;          // in order of node
  std::vector<std::string> missing;  // a list's unmatched names, if others matched

  std::vector<NodeId> nodes() const;
};

struct HostPorts {
  std::vector<PortRef> ports;
  std::vector<std::string> missing;  // always report these to the user
};

// Reuse one Resolver for many lookups, since it builds an index. The fabric must outlive it.
class Resolver {
 public:
  explicit Resolver(const Fabric& fabric);

  // A name wins, then a host list that names something, and otherwise the words are a glob.
  Selection find(std::string_view words) const;
  // Like find(), but without globs, since each glob takes a pass over the fabric.
  Selection find_exact(std::string_view words) const;
  // Like find_exact(), but also without host lists.
  std::vector<Match> find_one(std::string_view word) const;

  // These throw Error unless the words match exactly one node or port.
  NodeId node(std::string_view words) const;
  // The port may be left out for a node that has only one cable.
  PortRef port(std::string_view words) const;
  // A switch, or an adapter's port. A LID also says which of the port's routes is meant.
  RouteEnd route_end(std::string_view words) const;

  // The cabled ports of the adapters of a LIST. Throws Error if there are none.
  HostPorts host_ports(std::string_view list) const;
  // The cabled port that an address means, unless it fits none or several.
  std::optional<PortRef> port_at(const HostAddress& address) const;

  const NameIndex& names() const { return names_; }

 private:
  enum class Globs : std::uint8_t { no, yes };
  enum class Among : std::uint8_t { nodes, cabled_hosts };

  Selection select(std::string_view words, Globs globs, Among among) const;
  Selection select_list(std::string_view list, Among among) const;
  std::vector<Match> select_among(std::string_view word, Globs globs, Among among) const;
  std::vector<Match> by_address(std::string_view word, Globs globs) const;
  std::vector<Match> select_word(std::string_view word, Globs globs) const;
  std::optional<std::string_view> name_before_cage(std::string_view word) const;
  std::vector<Match> without_slash(std::string_view word, Globs globs) const;
  std::vector<Match> by_number(std::string_view word) const;
  std::vector<NodeId> by_host(std::string_view word, Globs globs) const;
  std::vector<Match> on_hosts(std::vector<NodeId> adapters, std::string_view device,
                              std::optional<unsigned> port) const;
  std::vector<Match> narrowed(std::vector<Match> matches, Among among) const;
  Match only_match(std::string_view words) const;

  const Fabric& fabric_;
  NameIndex names_;
  std::multimap<Lid, PortRef> base_lids_;
};

// Shortcuts for a single lookup.
NodeId select_node(const Fabric& fabric, std::string_view words);
PortRef select_port(const Fabric& fabric, std::string_view words);

// The nodes whose name, description or host name is `pattern` or fits it as a glob, in any case.
std::vector<NodeId> nodes_named(const Fabric& fabric, std::string_view pattern);
// By the GUID of the node or of one of its ports.
std::vector<NodeId> nodes_with_guid(const Fabric& fabric, Guid guid);
std::vector<NodeId> nodes_with_lid(const Fabric& fabric, Lid lid);

}  // namespace ibwarden
