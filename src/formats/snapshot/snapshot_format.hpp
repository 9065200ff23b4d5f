#pragma once

#include <string_view>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/fields.hpp"
#include "ibwarden/text/json_writer.hpp"

// docs/reference/formats.md describes the format. Within a version, members may only be added.
namespace ibwarden::formats {

inline constexpr std::string_view kSnapshotSchema = "ibwarden.snapshot/1";

Snapshot read_json_snapshot(os::TextInput& input);

template <typename Items, typename Form>
void write_array(text::JsonWriter& json, std::string_view name, const Items& items,
                 const Form& form) {
  json.key(name).begin_array();
  for (const auto& item : items) json.value(text::encode(item, form));
  json.end_array();
}

// The node's index identifies it. The GUID is stored for people, and for programs that look nodes
// up by GUID.
struct StoredEnd {
  PortRef port;
  Guid guid{};
};

struct StoredLink {
  StoredEnd a;
  StoredEnd b;
  LinkRate rate;  // not read back, since the ports have theirs
};

// The fabric itself, from fabric_records.cpp. A node is without its ports, and a port without its
// number and settings.
void node_fields(text::Fields& fields, Node& node);
void port_fields(text::Fields& fields, Port& port);
void settings_fields(text::Fields& fields, PortSettings& settings);
void link_fields(text::Fields& fields, StoredLink& link);

// Everything else, from stored_parts.cpp, which follows for_each_part(). Data about a port or node
// is stored in that port's or node's record. A part that is a list is a top-level member of the
// document.
text::Json encode_origin(const Snapshot& snapshot);
text::Json::Array names_of_parts_read(const Snapshot& snapshot);
void write_lists(text::JsonWriter& json, const Snapshot& snapshot);
void add_parts(text::Json::Object& record, const Snapshot& snapshot, PortRef port);
void add_parts(text::Json::Object& record, const Snapshot& snapshot, NodeId node);

void take_origin(const text::Json& json, Snapshot& snapshot);
void take_name_of_part_read(std::string_view name, Snapshot& snapshot);
// Ignores an unknown key.
void take_list_item(std::string_view key, const text::Json& item, Snapshot& snapshot);
void take_parts(const text::Json& record, Snapshot& snapshot, PortRef port);
void take_parts(const text::Json& record, Snapshot& snapshot, NodeId node);

}  // namespace ibwarden::formats
