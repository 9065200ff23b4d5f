#pragma once

#include <vector>

#include "ibwarden/verify/record.hpp"

// The pieces of a record that agents send too. Readers throw Error.
namespace ibwarden::verify {

void declare(text::Fields& fields, Party& party);

// When reading, every flow and probe must belong to one of `classes` classes, and every flow must
// have `intervals` intervals.
struct ContributionForm {
  std::size_t classes;
  unsigned intervals;

  void operator()(text::Fields& fields, Contribution& contribution) const;
};

template <typename Items, typename Convert>
text::Json::Array array_of(const Items& items, Convert convert) {
  text::Json::Array array;
  array.reserve(items.size());
  for (const auto& item : items) array.emplace_back(convert(item));
  return array;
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
