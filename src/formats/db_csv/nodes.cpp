// The sections NODES, SWITCHES and LINKS.

#include <algorithm>

#include "contents.hpp"

namespace ibwarden::formats::db_csv {
namespace {

void add_switch_settings(const Contents& contents, DumpBuilder& builder) {
  Fabric& fabric = builder.fabric();
  std::set<NodeId> listed;
  for (const SwitchRow& row : contents.switches) {
    const auto id = fabric.find(row.node);
    if (!id || !fabric.node(*id).is_switch()) {
      builder.gap(row.line, "a switch",
                  "it is in the section SWITCHES, but not in the section NODES");
      continue;
    }
    listed.insert(*id);
    Node& node = fabric.node(*id);
    node.switch_settings = row.settings;
    node.enhanced_port0 = row.enhanced_port0;
    node.partition_capacity = row.partition_capacity;
  }
  for (const NodeId id : fabric.ids()) {
    if (!fabric.node(id).is_switch() || listed.contains(id)) continue;
    builder.gap(0, "SwitchInfo", "the section SWITCHES has no row for the switch",
                PortRef{id, kManagementPort});
  }
}

void find_ends_without_links(DumpBuilder& builder) {
  const Fabric& fabric = builder.fabric();
  for (const NodeId id : fabric.ids()) {
    const Node& node = fabric.node(id);
    bool is_explained = node.cable_count() != 0 || fabric.nodes().size() == 1;
    for (const PortRef ref : fabric.ports_of(id)) {
      const Port& port = fabric.port(ref);
      if (ref.port == kManagementPort) continue;
      if (port.peer && port.state == PortState::down) {
        builder.gap(
            0, "whether a link is up",
            "the section LINKS lists the link, but the section PORTS says that the port is down",
            ref);
      } else if (!port.peer && port.state > PortState::down) {
        builder.gap(0, "the node beyond the port",
                    "the port is up, but the section LINKS has no row for it", ref);
        is_explained = true;
      }
    }
    if (is_explained) continue;
    builder.gap(0, "the cables of a node", "the section LINKS has no row for the node",
                PortRef{id, kManagementPort});
  }
}

}  // namespace

std::optional<PortName> port_name_in(const Table& table, Column node, Column port) {
  const auto guid = table.hex(node);
  const auto which = table.number(port, kHighestPortNumber);
  if (!guid || !which) return std::nullopt;
  return PortName{Guid{*guid}, static_cast<PortNumber>(*which)};
}

std::optional<PortRef> find_port(const Fabric& fabric, PortName name) {
  const auto id = fabric.find(name.node);
  if (!id || !fabric.node(*id).has_port(name.port)) return std::nullopt;
  if (name.port == kManagementPort && !fabric.node(*id).is_switch()) return std::nullopt;
  return PortRef{*id, name.port};
}

RowReader nodes_reader(Table& table, Contents& contents) {
  return [&, description = table.require("NodeDesc"), ports = table.require("NumPorts"),
          kind = table.require("NodeType"), own_guid = table.require("NodeGUID"),
          port_guid = table.find("PortGUID"), system = table.find("SystemImageGUID"),
          vendor = table.find("VendorID"), device = table.find("DeviceID"),
          revision = table.find("revision"), keys = table.find("PartitionCap")] {
    constexpr std::uint64_t kHighestVendorId = 0xffffff;
    const auto port_count = table.number(ports, kHighestPortNumber);
    const std::uint64_t type = table.number(kind, number(NodeType::router)).value_or(0);
    const auto guid = table.hex(own_guid);
    if (!port_count || type == 0 || !guid) return false;
    Node node{.type = static_cast<NodeType>(type), .guid = Guid{*guid}};
    node.system_guid = Guid{table.hex(system).value_or(0)};
    node.vendor_id = table.number(vendor, kHighestVendorId).value_or(0);
    node.device_id = table.number(device, UINT16_MAX).value_or(0);
    node.revision = table.number(revision, UINT32_MAX).value_or(0);
    node.description = table.words(description);
    (node.is_switch() ? node.port0_partition_capacity : node.partition_capacity) =
        table.number(keys, UINT16_MAX).value_or(0);
    if (node.is_switch()) node.ports[0].guid = Guid{table.hex(port_guid).value_or(*guid)};
    contents.nodes.push_back({table.line(), std::move(node), static_cast<unsigned>(*port_count)});
    return true;
  };
}

RowReader switches_reader(Table& table, Contents& contents) {
  return [&, node = table.require("NodeGUID"), top = table.find("LinearFDBTop"),
          life = table.find("LifeTimeValue"), enhanced = table.find("ENP0"),
          keys = table.find("PartEnfCap")] {
    constexpr std::uint64_t kLongestLifetime = 31;
    const auto guid = table.hex(node);
    if (!guid) return false;
    SwitchRow row{table.line(), Guid{*guid}};
    const auto highest = table.number(top, UINT16_MAX);
    const auto lifetime = table.number(life, kLongestLifetime);
    if (highest && lifetime) {
      row.settings = {static_cast<Lid>(*highest), static_cast<std::uint8_t>(*lifetime)};
    }
    row.enhanced_port0 = table.number(enhanced) == 1;
    row.partition_capacity = table.number(keys, UINT16_MAX).value_or(0);
    contents.switches.push_back(row);
    return true;
  };
}

RowReader links_reader(Table& table, Contents& contents) {
  return [&, node1 = table.require("NodeGuid1"), port1 = table.require("PortNum1"),
          node2 = table.require("NodeGuid2"), port2 = table.require("PortNum2")] {
    const auto a = port_name_in(table, node1, port1);
    const auto b = port_name_in(table, node2, port2);
    if (!a || !b || a->port == kManagementPort || b->port == kManagementPort) return false;
    contents.links.push_back({table.line(), *a, *b});
    return true;
  };
}

void add_nodes(const Contents& contents, DumpBuilder& builder) {
  Fabric& fabric = builder.fabric();
  for (const NodeRow& row : contents.nodes) {
    if (const auto first = fabric.find(row.node.guid)) {
      builder.gap(row.line, "which node is which", "two nodes of the dump have one GUID",
                  PortRef{*first, kManagementPort});
    } else {
      fabric.grow(fabric.add(row.node), row.port_count);
    }
  }
  add_switch_settings(contents, builder);
}

void add_links(const Contents& contents, DumpBuilder& builder) {
  Fabric& fabric = builder.fabric();
  for (const LinkRow& row : contents.links) {
    const auto a = find_port(fabric, row.a);
    const auto b = find_port(fabric, row.b);
    if (!a || !b) {
      builder.gap(row.line, "an end of a cable",
                  "its node or port is in the section LINKS, but not in the section NODES",
                  a ? a : b);
    } else if (fabric.port(*a).peer != b) {
      builder.whole_cable(*a, *b, row.line);
    }
  }
  find_ends_without_links(builder);
}

}  // namespace ibwarden::formats::db_csv
