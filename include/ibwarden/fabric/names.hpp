#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

// What descriptions tell, and how to look up many names. For one name, see select.hpp.
namespace ibwarden {

// "gpu07" of "gpu07 mlx5_0", and "leaf3" of "MF0;leaf3:MQM8700/U1". Empty for a factory name.
std::string host_name(const Node& node);

// A chip of a director switch: "MF0;name:CS8500/L04/U2" is the second of line board 4.
struct Board {
  enum class Kind : std::uint8_t { line, spine };

  Kind kind{};
  unsigned slot = 0;
  unsigned chip = 0;

  bool operator==(const Board&) const = default;
};

std::optional<Board> board_of(const Node& node);
bool is_spine_chip(const Node& node);

// True of a link that no one plugs in: to an aggregation node, or between the boards of a director.
bool is_internal(const Fabric& fabric, const Link& link);

// False if it has no description, or one that every such device has until someone names it.
bool has_own_name(const Node& node);

// The name that similar devices share: the host name without its digits, such as "gpu" for "gpu07
// mlx5_0". A factory name is kept whole, since its digits give the model.
std::string family_of(const Node& node);

// "leaf001 port 5".
std::string port_name(const Fabric& fabric, PortRef port);

// A name in lower case, with each run of blanks as one.
std::string name_key(std::string_view name);

class NameIndex {
 public:
  explicit NameIndex(const Fabric& fabric);

  // In order of preference: by the very name, by name or description in any letter case, by the
  // GUID of a node or port, by host name, and by host name without the domain.
  std::span<const NodeId> find(std::string_view words) const;

  // The adapters of a host that are the device, such as "mlx5_0".
  std::span<const NodeId> find(std::string_view host, std::string_view device) const;

  // The steps of find(), one at a time.
  std::vector<NodeId> called(std::string_view words) const;
  std::span<const NodeId> with_guid(Guid guid) const;
  std::span<const NodeId> of_host(std::string_view host) const;

 private:
  template <typename Key>
  using Index = std::unordered_map<Key, std::vector<NodeId>>;

  Index<std::string> exact_;
  Index<std::string> names_;
  Index<Guid> guids_;
  Index<std::string> hosts_;
  Index<std::string> short_hosts_;
  Index<std::string> devices_;
};

// "0x0002c90300001234", with or without "0x", with colons, or as ibnetdiscover's "S-0002c903...".
std::optional<Guid> parse_guid(std::string_view words);

}  // namespace ibwarden
