#include "catalog.hpp"

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::monitor {

Catalog::Catalog(Database& database) : database_(database) {
  const auto guid_in = [&](const Rows& rows) {
    const auto guid = text::parse_hex(rows.bytes(0));
    if (!guid) throw database.damaged("a GUID is invalid");
    return Guid{*guid};
  };
  for (Rows rows = database.query("SELECT guid, type, name FROM nodes"); rows.next();) {
    nodes_[guid_in(rows)] = {static_cast<NodeType>(std::clamp<std::int64_t>(rows.integer(1), 1, 3)),
                             rows.text(2)};
  }
  for (Rows rows = database.query("SELECT guid, number, id FROM ports ORDER BY id"); rows.next();) {
    if (rows.count(1) > kHighestPortNumber || rows.count(2) != size()) {
      throw database.damaged("a port's number or id is invalid");
    }
    remember({guid_in(rows), static_cast<PortNumber>(rows.count(1))});
  }
}

void Catalog::note_nodes(const Fabric& fabric) {
  for (const Node& node : fabric.nodes()) {
    Entry& entry = nodes_[node.guid];
    if (entry.name == node.name() && entry.type == node.type) continue;
    entry.name = node.name();
    entry.type = node.type;
    database_.run("REPLACE INTO nodes VALUES (?, ?, ?)", node.guid, number(node.type), entry.name);
  }
}

PortId Catalog::remember(PortKey key) {
  auto& ports = nodes_[key.node].ports;
  ports.resize(std::max<std::size_t>(ports.size(), number(key.port) + 1));
  ports[number(key.port)] = keys_.size();
  keys_.push_back(key);
  return keys_.size() - 1;
}

PortId Catalog::id_of(PortKey key) {
  if (const auto known = find(key)) return *known;
  database_.run("INSERT INTO ports VALUES (?, ?, ?, NULL)", size(), key.node, number(key.port));
  return remember(key);
}

std::optional<PortId> Catalog::find(PortKey key) const {
  const auto node = nodes_.find(key.node);
  if (node == nodes_.end() || number(key.port) >= node->second.ports.size()) return std::nullopt;
  return node->second.ports[number(key.port)];
}

PortId Catalog::id_in(const Rows& rows, int column) const {
  if (rows.count(column) >= size()) throw database_.damaged("a record refers to an unknown port");
  return rows.count(column);
}

PortPlace Catalog::place(PortId id) const {
  const auto [guid, port] = key(id);
  const Entry& node = nodes_.at(guid);
  return {.node = node.name.empty() ? to_string(guid) : node.name,
          .guid = guid,
          .port = port == kManagementPort ? std::nullopt : std::optional(port),
          .host = node.type == NodeType::adapter ? host_in_name(node.name) : ""};
}

LinkBook Catalog::read_links() {
  LinkBook book;
  const Time last_sweep{Span(database_.value("SELECT max(last) FROM runs").value_or(0))};
  for (Rows rows = database_.query("SELECT port, peer, rate, up, since FROM links"); rows.next();) {
    const PortId a = id_in(rows, 0);
    const PortId b = id_in(rows, 1);
    const bool up = rows.integer(3) != 0;
    book.add({.key = {key(a), key(b)},
              .name_a = place(a).node,
              .name_b = place(b).node,
              .host_a = place(a).host,
              .host_b = place(b).host,
              .between_switches = nodes_.at(key(b).node).type == NodeType::switch_,
              .rate = parse_rate(rows.bytes(2)).value_or(LinkRate()),
              .up = up,
              .since = rows.time(4),
              .last_up = up ? last_sweep : rows.time(4),
              .missing_since = up ? std::nullopt : std::optional(rows.time(4))});
  }
  return book;
}

Fabric Catalog::as_fabric() {
  Fabric fabric;
  for (const auto& [guid, entry] : nodes_) {
    fabric.add({.type = entry.type,
                .guid = guid,
                .description = entry.name,
                .ports = std::vector<Port>(std::max<std::size_t>(entry.ports.size(), 1))});
  }
  const LinkBook book = read_links();
  for (const auto& [ends, link] : book.links()) {
    const PortRef a = find_port(fabric, ends.first).value();
    const PortRef b = find_port(fabric, ends.second).value();
    if (a != b && !fabric.port(a).peer && !fabric.port(b).peer) fabric.connect(a, b);
  }
  return fabric;
}

std::optional<Snapshot> read_latest(Database& database) {
  Rows rows = database.query("SELECT snapshot FROM latest");
  if (!rows.next()) return std::nullopt;
  return formats::read_snapshot(
      os::TextInput::from_string(database.path() + " (the snapshot in it)", rows.text(0)));
}

void write_latest(Database& database, const Snapshot& snapshot) {
  const std::string json =
      os::write_to_string([&](os::Output& out) { formats::write_snapshot(out, snapshot); });
  database.run("REPLACE INTO latest (rowid, snapshot) VALUES (1, ?)", Blob{json});
}

}  // namespace ibwarden::monitor
