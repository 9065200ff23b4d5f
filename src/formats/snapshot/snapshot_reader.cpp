#include "ibwarden/fabric/order.hpp"
#include "ibwarden/text/json_stream.hpp"
#include "snapshot_format.hpp"

namespace ibwarden::formats {

using text::Json;

namespace {

// Members may come in any order, as after `jq -S`, so references are resolved at the end.
class SnapshotReader {
 public:
  explicit SnapshotReader(os::TextInput& input) : input_(input) {}

  Snapshot read() {
    text::stream_json_object(input_,
                             [&](const std::string& key, const Json& piece) { take(key, piece); });
    if (!has_schema_) throw not_a_snapshot("no schema");
    if (fabric().nodes().empty() && snapshot_.complete()) throw damaged("it has no nodes");
    for (const auto& [port, index] : settings_wanted_) {
      if (index >= settings_.size())
        throw damaged("a port refers to an entry of port_settings that does not exist");
      fabric().port(port).settings = settings_[index];
    }
    for (const auto& [a, b] : links_) connect(a, b);
    check_references();
    return std::move(snapshot_);
  }

 private:
  Fabric& fabric() { return snapshot_.fabric; }

  void take(const std::string& key, const Json& piece) {
    if (key == "links") {
      const auto link = text::decode<StoredLink>(piece, link_fields);
      links_.emplace_back(link.a, link.b);
    } else if (key == "nodes") {
      take_node(piece);
    } else if (key == "port_settings") {
      settings_.push_back(text::decode<PortSettings>(piece, settings_fields));
    } else if (key == "parts") {
      take_name_of_part_read(piece.as_string(), snapshot_);
    } else if (key == "schema") {
      take_schema(piece.as_string());
    } else if (key == "origin") {
      take_origin(piece, snapshot_);
    } else if (key == "complete") {
      says_complete_ = piece.as_bool();
    } else if (key == "summary") {
      text::Fields(piece).added("links", link_count_);
    } else {
      take_list_item(key, piece, snapshot_);
    }
  }

  void take_schema(const std::string& schema) {
    has_schema_ = true;
    if (schema == kSnapshotSchema) return;
    if (!schema.starts_with("ibwarden.snapshot/")) throw not_a_snapshot("the schema " + schema);
    throw Error(FilePlace{input_.name()},
                fmt::format("is in the format {}, but this version of ibwarden reads only {}",
                            schema, kSnapshotSchema),
                "use the ibwarden that wrote it, or a later one");
  }

  void take_node(const Json& json) {
    const NodeId id = fabric().add(text::decode<Node>(json, node_fields));
    for (const Json& record : json.at("ports").as_array()) {
      text::Fields fields(record);
      PortRef ref{id};
      fields.required("port", ref.port, text::Range{0, fabric().node(id).port_count()});
      port_fields(fields, fabric().port(ref));
      std::optional<std::size_t> settings;
      fields.added("settings", settings);
      if (settings) settings_wanted_.emplace_back(ref, *settings);
      take_parts(record, snapshot_, ref);
    }
    take_parts(json, snapshot_, id);
  }

  void connect(StoredEnd a, StoredEnd b) {
    for (const StoredEnd end : {a, b}) {
      check(end.port);
      if (fabric().node(end.port.node).guid != end.guid || end.port.port == kManagementPort ||
          fabric().port(end.port).peer || a.port == b.port) {
        throw damaged(fmt::format("the link at port {} of {} does not match the list of nodes",
                                  end.port.port, end.guid));
      }
    }
    fabric().connect(a.port, b.port);
  }

  void check_references() {
    for_each_port_named(snapshot_, [&](PortRef port) { check(port); });
    if (link_count_ != links_.size()) throw damaged("its links do not match its summary");
    if (says_complete_ != snapshot_.complete()) throw damaged("its gaps do not match \"complete\"");
  }

  void check(PortRef port) {
    const bool has_node = number(port.node) < fabric().nodes().size();
    if (has_node && fabric().node(port.node).has_port(port.port)) return;
    throw damaged(fmt::format("it refers to port {} of node {}, which does not exist", port.port,
                              number(port.node)));
  }

  Error damaged(const std::string& how) const {
    return {FilePlace{input_.name()}, "the snapshot is damaged: " + how,
            "restore it from a copy, or scan again"};
  }

  Error not_a_snapshot(const std::string& has) const {
    return {FilePlace{input_.name()}, fmt::format("is JSON with {}, not a snapshot", has),
            "make one with 'ibwarden discover -o FILE'"};
  }

  os::TextInput& input_;
  Snapshot snapshot_;
  bool has_schema_ = false;
  std::optional<bool> says_complete_;
  std::optional<std::size_t> link_count_;
  std::vector<PortSettings> settings_;
  std::vector<std::pair<PortRef, std::size_t>> settings_wanted_;
  std::vector<std::pair<StoredEnd, StoredEnd>> links_;
};

}  // namespace

Snapshot read_json_snapshot(os::TextInput& input) { return SnapshotReader(input).read(); }

}  // namespace ibwarden::formats
