#include <algorithm>

#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/formats/files.hpp"
#include "snapshot_format.hpp"

namespace ibwarden::formats {

using text::Json;

namespace {

class SnapshotWriter {
 public:
  SnapshotWriter(os::Output& out, const Snapshot& snapshot)
      : json_(out, 2), snapshot_(snapshot), fabric_(snapshot.fabric) {}

  void write() {
    json_.begin_object();
    json_.members({{"schema", kSnapshotSchema},
                   {"complete", snapshot_.complete()},
                   {"summary", summarize(fabric_)},
                   {"origin", encode_origin(snapshot_)},
                   {"parts", names_of_parts_read(snapshot_)}});
    write_lists(json_, snapshot_);
    json_.key("nodes").begin_array();
    for (const NodeId id : fabric_.ids()) json_.value(node_record(id));
    json_.end_array();
    write_array(json_, "port_settings", settings_, settings_fields);
    write_array(json_, "links", fabric_.links(), [&](text::Fields& fields, const Link& link) {
      StoredLink stored = {end_at(link.a), end_at(link.b), link.rate};
      link_fields(fields, stored);
    });
    json_.end_object();
  }

 private:
  StoredEnd end_at(PortRef port) const { return {port, fabric_.node(port.node).guid}; }

  Json node_record(NodeId id) {
    Json::Array ports;
    for (const PortRef ref : fabric_.ports_of(id)) {
      const Port& port = fabric_.port(ref);
      Json::Object record = {{"port", number(ref.port)}};
      text::add_fields(record, port, port_fields);
      if (port.settings) record.emplace_back("settings", index_of(*port.settings));
      add_parts(record, snapshot_, ref);
      if (record.size() > 1) ports.emplace_back(std::move(record));
    }
    Json::Object record;
    text::add_fields(record, fabric_.node(id), node_fields);
    add_parts(record, snapshot_, id);
    // The forwarding table is long, so it stays at the end of the line.
    const auto table = std::ranges::find(record, "forwarding", &Json::Object::value_type::first);
    record.emplace(table, "ports", std::move(ports));
    return record;
  }

  // A fabric has few kinds of port, and listing each kind once makes the file a quarter the size.
  // The search covers only the latest kinds, so it stays fast on a fabric with many, but may list a
  // kind twice.
  std::size_t index_of(const PortSettings& settings) {
    constexpr std::size_t kLongestSearch = 256;
    const std::size_t oldest = settings_.size() - std::min(settings_.size(), kLongestSearch);
    for (std::size_t i = settings_.size(); i-- > oldest;) {
      if (settings_[i] == settings) return i;
    }
    settings_.push_back(settings);
    return settings_.size() - 1;
  }

  text::JsonWriter json_;
  const Snapshot& snapshot_;
  const Fabric& fabric_;
  std::vector<PortSettings> settings_;
};

}  // namespace

void write_snapshot(os::Output& out, const Snapshot& snapshot) {
  SnapshotWriter(out, snapshot).write();
  out.write("\n");
}

}  // namespace ibwarden::formats
