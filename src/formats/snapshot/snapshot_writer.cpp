#include <algorithm>

#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/text/json_writer.hpp"
#include "snapshot_format.hpp"

namespace ibwarden::formats {

using text::Json;

namespace {

template <typename Key, typename Value>
void add_if_read(Json::Object& object, const char* name, const std::map<Key, Value>& part,
                 Key key) {
  if (const auto found = part.find(key); found != part.end()) {
    object.emplace_back(name, to_json(found->second));
  }
}

template <typename Key, typename Value>
void add_if_read(Json::Object& object, const char* name,
                 const std::optional<std::map<Key, Value>>& part, Key key) {
  if (part) add_if_read(object, name, *part, key);
}

class SnapshotWriter {
 public:
  SnapshotWriter(os::Output& out, const Snapshot& snapshot)
      : json_(out, 2), snapshot_(snapshot), fabric_(snapshot.fabric) {}

  void write() {
    json_.begin_object();
    json_.members({{"schema", kSnapshotSchema},
                   {"complete", snapshot_.complete()},
                   {"summary", summarize(fabric_)},
                   {"origin", to_json(snapshot_.origin, fabric_)},
                   {"parts", parts()}});
    write_array("gaps", snapshot_.gaps, [&](const Gap& gap) { return to_json(gap, fabric_); });
    write_array("not_checked", snapshot_.not_checked, [](const NotChecked& entry) {
      return Json::Object{{"what", entry.what}, {"why", entry.why}};
    });
    if (snapshot_.managers) {
      write_array("managers", *snapshot_.managers,
                  [&](const Manager& manager) { return to_json(manager, fabric_); });
    }
    if (snapshot_.paths) {
      write_array("paths", *snapshot_.paths,
                  [&](const PathAnswer& answer) { return to_json(answer, fabric_); });
    }
    write_array("nodes", fabric_.ids(), [&](NodeId id) { return node_record(id); });
    write_array("port_settings", settings_, [](const PortSettings& each) { return to_json(each); });
    write_array("links", fabric_.links(), [&](const Link& link) {
      return Json::Object{{"a", to_json(link.a, fabric_)},
                          {"b", to_json(link.b, fabric_)},
                          {"rate", to_string(link.rate)}};
    });
    json_.end_object();
  }

 private:
  template <typename Item, typename Convert>
  void write_array(std::string_view name, const std::vector<Item>& items, Convert convert) {
    json_.key(name).begin_array();
    for (const Item& item : items) json_.value(convert(item));
    json_.end_array();
  }

  Json parts() const {
    Json::Array names;
    if (snapshot_.counters) names.emplace_back("counters");
    if (snapshot_.qos) names.emplace_back("qos");
    if (snapshot_.forwarding) names.emplace_back("forwarding");
    if (snapshot_.partitions) names.emplace_back("partitions");
    if (snapshot_.managers) names.emplace_back("managers");
    if (snapshot_.paths) names.emplace_back("paths");
    return names;
  }

  Json node_record(NodeId id) {
    Json::Array ports;
    for (const PortRef ref : fabric_.ports_of(id)) {
      const Port& port = fabric_.port(ref);
      Json::Object record = to_json(port, ref.port);
      if (port.settings) record.emplace_back("settings", index_of(*port.settings));
      add_if_read(record, "counters", snapshot_.counters, ref);
      add_if_read(record, "lanes", snapshot_.lanes, ref);
      add_if_read(record, "cable", snapshot_.cables, ref);
      add_if_read(record, "qos", snapshot_.qos, ref);
      add_if_read(record, "pkeys", snapshot_.partitions, ref);
      if (record.size() > 1) ports.emplace_back(std::move(record));
    }
    Json::Object record = to_json(fabric_.node(id));
    add_if_read(record, "firmware", snapshot_.firmware, id);
    record.emplace_back("ports", std::move(ports));
    add_if_read(record, "forwarding", snapshot_.forwarding, id);
    return record;
  }

  // A fabric has few kinds of port, and listing each kind once makes the file a quarter the size.
  // The search is short even where it has many, at the cost of listing some twice.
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
