#include "part_records.hpp"
#include "snapshot_format.hpp"

namespace ibwarden::formats {

using text::Json;

namespace {

// Null if the part was not read.
template <typename Part>
const Part* if_read(const std::optional<Part>& part) {
  return part ? &*part : nullptr;
}
template <typename Part>
const Part* if_read(const Part& part) {
  return &part;
}

template <typename Part>
Part& marked_as_read(std::optional<Part>& part) {
  return part ? *part : part.emplace();
}
template <typename Part>
Part& marked_as_read(Part& part) {
  return part;
}

template <typename Part>
using Contents = std::remove_reference_t<decltype(marked_as_read(std::declval<Part&>()))>;

template <typename Part, typename Key>
concept KeyedBy = std::same_as<typename Contents<Part>::key_type, Key>;

template <typename Key>
void add_parts_at(Json::Object& record, const Snapshot& snapshot, Key key) {
  for_each_part([&]<typename Part>(Part Snapshot::* part, PartNames names) {
    if constexpr (KeyedBy<Part, Key>) {
      const auto* all = if_read(snapshot.*part);
      if (all == nullptr) return;
      if (const auto found = all->find(key); found != all->end()) {
        record.emplace_back(names.member,
                            text::encode(found->second, PartRecords(snapshot.fabric)));
      }
    }
  });
}

template <typename Key>
void take_parts_at(const Json& record, Snapshot& snapshot, Key key) {
  for_each_part([&]<typename Part>(Part Snapshot::* part, PartNames names) {
    if constexpr (KeyedBy<Part, Key>) {
      std::optional<typename Contents<Part>::mapped_type> value;
      text::Fields(record).unless_default(names.member, value, PartRecords(snapshot.fabric));
      if (value) marked_as_read(snapshot.*part).insert_or_assign(key, std::move(*value));
    }
  });
}

}  // namespace

Json encode_origin(const Snapshot& snapshot) {
  return text::encode(snapshot.origin, PartRecords(snapshot.fabric));
}

void take_origin(const Json& json, Snapshot& snapshot) {
  text::decode_into(json, snapshot.origin, PartRecords(snapshot.fabric));
}

Json::Array names_of_parts_read(const Snapshot& snapshot) {
  Json::Array read;
  for_each_part([&]<typename Part>(Part Snapshot::* part, PartNames names) {
    if constexpr (text::kIsOptional<Part>) {
      if (snapshot.*part) read.emplace_back(names.part);
    }
  });
  return read;
}

void take_name_of_part_read(std::string_view name, Snapshot& snapshot) {
  for_each_part([&](auto part, PartNames names) {
    if (name == names.part) marked_as_read(snapshot.*part);
  });
}

void write_lists(text::JsonWriter& json, const Snapshot& snapshot) {
  for_each_part([&]<typename Part>(Part Snapshot::* part, PartNames names) {
    if constexpr (text::kIsVector<Contents<Part>>) {
      const auto* items = if_read(snapshot.*part);
      if (items != nullptr) write_array(json, names.member, *items, PartRecords(snapshot.fabric));
    }
  });
}

void take_list_item(std::string_view key, const Json& item, Snapshot& snapshot) {
  for_each_part([&]<typename Part>(Part Snapshot::* part, PartNames names) {
    if constexpr (text::kIsVector<Contents<Part>>) {
      if (key != names.member) return;
      text::decode_into(item, marked_as_read(snapshot.*part).emplace_back(),
                        PartRecords(snapshot.fabric));
    }
  });
}

void add_parts(Json::Object& record, const Snapshot& snapshot, PortRef port) {
  add_parts_at(record, snapshot, port);
}
void add_parts(Json::Object& record, const Snapshot& snapshot, NodeId node) {
  add_parts_at(record, snapshot, node);
}
void take_parts(const Json& record, Snapshot& snapshot, PortRef port) {
  take_parts_at(record, snapshot, port);
}
void take_parts(const Json& record, Snapshot& snapshot, NodeId node) {
  take_parts_at(record, snapshot, node);
}

}  // namespace ibwarden::formats
