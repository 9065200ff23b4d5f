#include "ibwarden/text/json_stream.hpp"
#include "snapshot_format.hpp"
#include "values.hpp"

namespace ibwarden::formats {

using text::Json;

namespace {

template <typename Part>
Part& present(std::optional<Part>& part) {
  return part ? *part : part.emplace();
}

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
      if (index >= settings_.size()) throw damaged("a port refers to settings that it lacks");
      fabric().port(port).settings = settings_[index];
    }
    for (const auto& [a, b] : links_) connect(a, b);
    check_references();
    return std::move(snapshot_);
  }

 private:
  struct End {
    PortRef port;
    Guid guid;
  };

  Fabric& fabric() { return snapshot_.fabric; }

  void take(const std::string& key, const Json& piece) {
    if (key == "links") return links_.push_back({end_from(piece.at("a")), end_from(piece.at("b"))});
    if (key == "nodes") return take_node(piece);
    if (key == "port_settings") return settings_.push_back(settings_from(piece));
    if (key == "gaps") return snapshot_.gaps.push_back(gap_from(piece));
    if (key == "managers") return present(snapshot_.managers).push_back(manager_from(piece));
    if (key == "paths") return present(snapshot_.paths).push_back(path_from(piece));
    if (key == "parts") return take_part(piece.as_string());
    if (key == "schema") return take_schema(piece.as_string());
    if (key == "origin") snapshot_.origin = origin_from(piece);
    if (key == "complete") says_complete_ = piece.as_bool();
    if (key == "summary" && piece.find("links") != nullptr)
      link_count_ = piece.at("links").as_unsigned();
    if (key == "not_checked") {
      snapshot_.not_checked.push_back({piece.at("what").as_string(), piece.at("why").as_string()});
    }
  }

  static End end_from(const Json& json) {
    return {port_ref_from(json), Guid{hex_number(json.at("guid"))}};
  }

  void take_schema(const std::string& schema) {
    has_schema_ = true;
    if (schema == kSnapshotSchema) return;
    if (!schema.starts_with("ibwarden.snapshot/")) throw not_a_snapshot("the schema " + schema);
    throw Error(
        FilePlace{input_.name()},
        fmt::format("is of the format {}, and this version reads {}", schema, kSnapshotSchema),
        "use the ibwarden that wrote it, or a later one");
  }

  void take_part(const std::string& name) {
    if (name == "counters") present(snapshot_.counters);
    if (name == "qos") present(snapshot_.qos);
    if (name == "forwarding") present(snapshot_.forwarding);
    if (name == "partitions") present(snapshot_.partitions);
    if (name == "managers") present(snapshot_.managers);
    if (name == "paths") present(snapshot_.paths);
  }

  void take_node(const Json& json) {
    const NodeId id = fabric().add(node_from(json));
    for (const Json& each : json.at("ports").as_array()) {
      const PortRef ref{
          id, static_cast<PortNumber>(at_most(each.at("port"), fabric().node(id).port_count()))};
      fabric().port(ref) = port_from(each);
      if (const Json* index = each.find("settings")) {
        settings_wanted_.emplace_back(ref, index->as_unsigned());
      }
      if (const Json* read = each.find("counters"))
        present(snapshot_.counters)[ref] = counters_from(*read);
      if (const Json* read = each.find("lanes")) snapshot_.lanes[ref] = lanes_from(*read);
      if (const Json* read = each.find("cable")) snapshot_.cables[ref] = cable_from(*read);
      if (const Json* read = each.find("qos")) present(snapshot_.qos)[ref] = qos_from(*read);
      if (const Json* read = each.find("pkeys")) {
        present(snapshot_.partitions)[ref] = partitions_from(*read);
      }
    }
    if (const Json* read = json.find("firmware")) snapshot_.firmware[id] = firmware_from(*read);
    if (const Json* table = json.find("forwarding")) {
      present(snapshot_.forwarding)[id] = forwarding_from(*table);
    }
  }

  void connect(End a, End b) {
    for (const End end : {a, b}) {
      check(end.port);
      if (fabric().node(end.port.node).guid != end.guid || end.port.port == kManagementPort ||
          fabric().port(end.port).peer || a.port == b.port) {
        throw damaged(fmt::format("the link at port {} of {} does not fit the nodes", end.port.port,
                                  end.guid));
      }
    }
    fabric().connect(a.port, b.port);
  }

  void check_references() {
    check(snapshot_.origin.local_port);
    for (const Gap& gap : snapshot_.gaps) check(gap.port);
    if (snapshot_.managers) {
      for (const Manager& manager : *snapshot_.managers) check(manager.port);
    }
    for (const PathAnswer& answer : snapshot_.paths.value_or(std::vector<PathAnswer>())) {
      check(answer.query.source);
      check(answer.query.destination);
    }
    if (link_count_ != links_.size()) throw damaged("its links do not match its summary");
    if (says_complete_ != snapshot_.complete()) throw damaged("its gaps do not match \"complete\"");
  }

  void check(std::optional<PortRef> port) {
    if (port && (number(port->node) >= fabric().nodes().size() ||
                 !fabric().node(port->node).has_port(port->port))) {
      throw damaged(fmt::format("it refers to port {} of node {}, which it lacks", port->port,
                                number(port->node)));
    }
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
  std::vector<std::pair<End, End>> links_;
};

}  // namespace

Snapshot read_json_snapshot(os::TextInput& input) { return SnapshotReader(input).read(); }

}  // namespace ibwarden::formats
