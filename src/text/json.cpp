#include "ibwarden/text/json.hpp"

#include <fmt/format.h>

namespace ibwarden::text {
namespace {

template <typename T>
const T& held_as(const Json& json, std::string_view wanted) {
  if (const T* held = std::get_if<T>(&json.value())) return *held;
  throw Error(fmt::format("expected {} in the JSON, but found {:.40}", wanted, to_string(json)),
              "");
}

}  // namespace

Json::Json() = default;
Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(const Json&) = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;

Json::Json(std::nullptr_t) {}
Json::Json(bool flag) : value_(flag) {}
Json::Json(std::int64_t number)
    : value_(number < 0 ? Value(number) : Value(static_cast<std::uint64_t>(number))) {}
Json::Json(std::uint64_t number) : value_(number) {}
Json::Json(double number) : value_(number) {}
Json::Json(const char* text) : value_(std::string(text)) {}
Json::Json(std::string_view text) : value_(std::string(text)) {}
Json::Json(std::string text) : value_(std::move(text)) {}
Json::Json(Array items) : value_(std::move(items)) {}
Json::Json(Object members) : value_(std::move(members)) {}

bool Json::is_null() const { return std::holds_alternative<std::nullptr_t>(value_); }
bool Json::as_bool() const { return held_as<bool>(*this, "true or false"); }
std::uint64_t Json::as_unsigned() const { return held_as<std::uint64_t>(*this, "a whole number"); }
const std::string& Json::as_string() const { return held_as<std::string>(*this, "a string"); }
const Json::Array& Json::as_array() const { return held_as<Array>(*this, "an array"); }
const Json::Object& Json::as_object() const { return held_as<Object>(*this, "an object"); }

double Json::as_double() const {
  if (const auto* number = std::get_if<std::uint64_t>(&value_)) return static_cast<double>(*number);
  if (const auto* number = std::get_if<std::int64_t>(&value_)) return static_cast<double>(*number);
  return held_as<double>(*this, "a number");
}

const Json* Json::find(std::string_view key) const {
  for (const auto& [name, member] : as_object()) {
    if (name == key) return &member;
  }
  return nullptr;
}

const Json& Json::at(std::string_view key) const {
  if (const Json* member = find(key)) return *member;
  throw Error(fmt::format("the JSON has no key \"{}\"", key), "");
}

}  // namespace ibwarden::text
