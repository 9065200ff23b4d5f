#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ibwarden/text/json.hpp"

// A form says how one value is spelled in JSON, and what its bounds are. Its read() trusts nothing,
// and throws Error. Include fields.hpp, which puts forms together into records.
namespace ibwarden::text {

class Fields;
struct Usual;

template <typename T, typename Form = Usual>
Json encode(const T& value, const Form& form = {});
template <typename T, typename Form = Usual>
void decode_into(const Json& json, T& value, const Form& form = {});

template <typename T, typename Form = Usual>
T decode(const Json& json, const Form& form = {}) {
  T value{};
  decode_into(json, value, form);
  return value;
}

// Throws Error: "expected WANTED, but found ...".
[[noreturn]] void reject(const Json& found, std::string_view wanted);

// An error in reading a member, with the way to it: 'in "nodes.ports.lid": ...'.
class MemberError : public Error {
 public:
  MemberError(std::string_view name, const Error& inner);

 private:
  MemberError(const std::string& path, const Problem& innermost);
  static std::string path_through(std::string_view name, const Error& inner);
  static const Problem& innermost_of(const Error& inner);

  std::string path_;
  Problem innermost_;
};

template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;
template <typename T>
inline constexpr bool kIsVector = false;
template <typename T>
inline constexpr bool kIsVector<std::vector<T>> = true;

// A whole number that is not negative: an integer, an id, or nanoseconds, whose name ends in "_ns".
class Range {
 public:
  constexpr Range() = default;
  constexpr Range(auto least, auto most) : least_(whole(least)), most_(whole(most)) {}

  template <typename T>
  Json write(T value) const {
    if constexpr (std::is_enum_v<T>) {
      return whole(value);
    } else {
      return value;
    }
  }
  Json write(std::chrono::nanoseconds time) const { return time.count(); }

  template <typename T>
  void read(const Json& json, T& value) const {
    value = static_cast<T>(within(json, largest<T>()));
  }

 private:
  template <typename T>
  static constexpr std::uint64_t whole(T value) {
    if constexpr (std::is_convertible_v<T, std::chrono::nanoseconds>) {
      return std::chrono::nanoseconds(value).count();
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }

  template <typename T>
  static constexpr std::uint64_t largest() {
    if constexpr (std::is_enum_v<T>) {
      return largest<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, std::chrono::nanoseconds>) {
      return std::uint64_t{1} << 61;  // so that a few can be added
    } else {
      static_assert(std::is_integral_v<T>, "this type needs a form or a declare()");
      return std::numeric_limits<T>::max();
    }
  }

  std::uint64_t within(const Json& json, std::uint64_t largest_of_type) const;

  std::uint64_t least_ = 0;
  std::uint64_t most_ = UINT64_MAX;
};

// A finite number that may have a fraction.
struct Amount {
  double least = 0;
  double most = std::numeric_limits<double>::max();

  Json write(double value) const { return value; }
  void read(const Json& json, double& value) const;
};

// "0x0002c90200000005", since many readers of JSON lose the low bits of a 64-bit number.
class Hex {
 public:
  template <typename T>
  Json write(T value) const {
    return spelled(static_cast<std::uint64_t>(value));
  }
  template <typename T>
  void read(const Json& json, T& value) const {
    static_assert(sizeof(T) == sizeof(std::uint64_t));
    value = T{parsed(json)};
  }

 private:
  static Json spelled(std::uint64_t value);
  static std::uint64_t parsed(const Json& json);
};

// One of the enumerators from `first` to `last`, as its to_string() spells it.
template <typename Enum>
struct Named {
  Enum first;
  Enum last;

  Json write(Enum value) const { return to_string(value); }
  void read(const Json& json, Enum& value) const {
    for (auto i = static_cast<unsigned>(first); i <= static_cast<unsigned>(last); ++i) {
      value = static_cast<Enum>(i);
      if (to_string(value) == json.as_string()) return;
    }
    reject(json, "a name such as \"" + std::string(to_string(last)) + '"');
  }
};
template <typename Enum>
Named(Enum, Enum) -> Named<Enum>;

// An enumerator whose number is its place in a list of names.
class Names {
 public:
  constexpr explicit Names(std::span<const std::string_view> names) : names_(names) {}

  template <typename Enum>
  Json write(Enum value) const {
    return names_[static_cast<std::size_t>(value)];
  }
  template <typename Enum>
  void read(const Json& json, Enum& value) const {
    value = static_cast<Enum>(place_of(json));
  }

 private:
  std::size_t place_of(const Json& json) const;

  std::span<const std::string_view> names_;
};

// The items of an array. Throws Error unless it has from `least` to `most` of them.
const Json::Array& counted_items(const Json& json, std::size_t least, std::size_t most);

// A vector of from `least` to `most` items, each in the same form.
template <typename ItemForm = Usual>
class List {
 public:
  constexpr List(std::size_t least, std::size_t most, ItemForm item = {})
      : least_(least), most_(most), item_(item) {}

  template <typename Items>
  Json write(const Items& items) const {
    Json::Array array;
    array.reserve(items.size());
    for (const auto& item : items) array.push_back(encode(item, item_));
    return array;
  }
  template <typename T>
  void read(const Json& json, std::vector<T>& items) const {
    items.clear();
    for (const Json& item : counted_items(json, least_, most_)) {
      decode_into(item, items.emplace_back(), item_);
    }
  }

 private:
  std::size_t least_;
  std::size_t most_;
  ItemForm item_;
};

// As many items as the file or the message has room for.
inline constexpr std::size_t kAnyNumber = SIZE_MAX;

// A struct of two whole numbers, as [first, second].
struct Pair {
  Range first;
  Range second;

  template <typename T>
  Json write(const T& value) const {
    const auto& [a, b] = value;
    return Json::Array{first.write(a), second.write(b)};
  }
  template <typename T>
  void read(const Json& json, T& value) const {
    const Json::Array& items = counted_items(json, 2, 2);
    auto& [a, b] = value;
    first.read(items[0], a);
    second.read(items[1], b);
  }
};

// The form that goes with a type, with no bounds but the type's. An id of 64 bits is Hex. Any other
// enum counts as an id, so give one that has names the form Named or Names.
struct Usual {
  template <typename T>
    requires requires(Fields& fields, T& record) { declare(fields, record); }
  void operator()(Fields& fields, T& record) const {
    declare(fields, record);
  }

  Json write(bool flag) const { return flag; }
  Json write(const std::string& text) const { return text; }
  template <typename T>
  Json write(const T& value) const {
    return form_for<T>().write(value);
  }

  void read(const Json& json, bool& flag) const { flag = json.as_bool(); }
  void read(const Json& json, std::string& text) const { text = json.as_string(); }
  template <typename T>
  void read(const Json& json, T& value) const {
    form_for<T>().read(json, value);
  }

 private:
  template <typename T>
  static auto form_for() {
    if constexpr (kIsVector<T>) {
      return List<std::conditional_t<kIsVector<T>, Usual, T>>(0, kAnyNumber);
    } else if constexpr (std::is_same_v<T, double>) {
      return Amount{};
    } else if constexpr (std::is_enum_v<T> && sizeof(T) == sizeof(std::uint64_t)) {
      return Hex{};
    } else {
      return Range{};
    }
  }
};

}  // namespace ibwarden::text
