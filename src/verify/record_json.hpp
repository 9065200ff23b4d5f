#pragma once

#include <vector>

#include "ibwarden/verify/record.hpp"

// The pieces of a record that agents send too. Readers throw Error.
namespace ibwarden::verify {

text::Json to_json(const Party& party);
text::Json to_json(const Contribution& contribution);
Party party_from(const text::Json& json);
// Every flow and probe must belong to one of so many classes, and have so many intervals.
Contribution contribution_from(const text::Json& json, std::size_t classes, unsigned intervals);

template <typename Items, typename Convert>
text::Json::Array array_of(const Items& items, Convert convert) {
  text::Json::Array array;
  array.reserve(items.size());
  for (const auto& item : items) array.emplace_back(convert(item));
  return array;
}

template <typename Items>
text::Json::Array array_of(const Items& items) {
  return array_of(items, [](const auto& item) { return to_json(item); });
}

template <typename Convert>
auto items_of(const text::Json& array, Convert convert) {
  std::vector<decltype(convert(array))> items;
  items.reserve(array.as_array().size());
  for (const text::Json& item : array.as_array()) items.push_back(convert(item));
  return items;
}

std::chrono::nanoseconds time_at(const text::Json& object, std::string_view key);

}  // namespace ibwarden::verify
