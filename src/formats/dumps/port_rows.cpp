#include "port_rows.hpp"

#include <map>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::formats {
namespace {

// An adapter's port GUIDs are consecutive. So two ports belong to one adapter if they have the same
// description, and their GUIDs differ by as much as their port numbers do.
std::string node_key(const ListedPort& port) {
  if (port.guid == Guid{}) return fmt::format("lid {} {}", port.lid, port.description);
  if (port.type == NodeType::switch_) return to_string(port.guid);
  return fmt::format("{:x} {}", number(port.guid) - number(port.number), port.description);
}

PortRef add_listed(DumpBuilder& builder, const ListedPort& listed,
                   const std::unordered_set<Guid>& node_guids) {
  const Guid below{number(listed.guid) - number(listed.number)};
  const bool use_below = !node_guids.contains(listed.guid) && node_guids.contains(below);
  const NodeId id =
      builder.node(node_key(listed), listed.type.value(), use_below ? below : listed.guid);
  const PortRef ref = builder.port(id, listed.number);
  Node& node = builder.fabric().node(id);
  node.description = listed.description;
  Port& addressed = node.port(node.is_switch() ? kManagementPort : listed.number);
  addressed.guid = listed.guid;
  addressed.lid = listed.lid;
  return ref;
}

}  // namespace

void add_row(std::vector<PortRow>& rows, PortRow row) {
  constexpr std::size_t kMostRows = 1'000'000;
  if (rows.size() == kMostRows) {
    throw Error("the file lists more than " + text::counted(kMostRows, "port"),
                "no single subnet is that large, so give one subnet at a time");
  }
  rows.push_back(std::move(row));
}

void build_from_rows(DumpBuilder& builder, const std::vector<PortRow>& rows,
                     const std::unordered_set<Guid>& node_guids) {
  std::map<NodeId, unsigned> rows_of_switch;
  for (const PortRow& row : rows) {
    const PortRef near_end = add_listed(builder, row.near_end, node_guids);
    if (row.near_end.type == NodeType::switch_) ++rows_of_switch[near_end.node];
    Port& port = builder.fabric().port(near_end);
    port.state = row.state;
    port.physical_state = row.physical_state;
    if (row.far_end) {
      port.rate = row.rate;
      port.could_be = row.could_be;
      builder.cable(near_end, add_listed(builder, *row.far_end, node_guids), row.line);
    } else if (row.state > PortState::down) {
      builder.gap(row.line, "the node beyond the port",
                  "it did not answer the tool that made the dump", near_end);
    }
  }
  // Both tools list every port of a switch, empty or not.
  for (const auto& [node, count] : rows_of_switch) {
    if (count >= builder.fabric().node(node).port_count()) continue;
    builder.gap(0, "some ports of a switch", "the dump skips them, so it is cut short",
                PortRef{node, kManagementPort});
  }
}

}  // namespace ibwarden::formats
