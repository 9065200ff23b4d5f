#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ibwarden/os/error.hpp"

namespace ibwarden::text {

// A small JSON document, light enough to include everywhere. Objects keep their order:
//
//   Json::Object{{"name", "gpu"}, {"sl", 1}, {"shares", Json::Array{0.6, 0.3}}}
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  using Value = std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string,
                             Array, Object>;

  Json();
  Json(const Json&);
  Json(Json&&) noexcept;
  Json& operator=(const Json&);
  Json& operator=(Json&&) noexcept;
  ~Json();

  Json(std::nullptr_t);
  Json(bool flag);
  Json(std::int64_t number);
  Json(std::uint64_t number);
  Json(double number);
  Json(const char* text);
  Json(std::string_view text);
  Json(std::string text);
  Json(Array items);
  Json(Object members);
  template <std::signed_integral Number>
  Json(Number number) : Json(static_cast<std::int64_t>(number)) {}
  template <std::unsigned_integral Number>
  Json(Number number) : Json(static_cast<std::uint64_t>(number)) {}
  template <typename T>
  Json(const std::optional<T>& maybe) : Json(maybe ? Json(*maybe) : Json()) {}

  const Value& value() const { return value_; }
  bool is_null() const;

  // These throw Error when the value is of another type, or the key is missing.
  bool as_bool() const;
  std::uint64_t as_unsigned() const;
  double as_double() const;
  const std::string& as_string() const;
  const Array& as_array() const;
  const Object& as_object() const;
  const Json& at(std::string_view key) const;
  const Json* find(std::string_view key) const;

 private:
  Value value_;
};

// Throws Error, naming `where`.
Json parse_json(std::string_view text, const FilePlace& where);

// On one line.
std::string to_string(const Json& json);

}  // namespace ibwarden::text
