#include "ibwarden/text/json.hpp"

#include <fmt/core.h>
#include <simdjson.h>

namespace ibwarden::text {
namespace {

template <typename T>
const T& held_as(const Json& json, std::string_view wanted) {
  if (const T* held = std::get_if<T>(&json.value())) return *held;
  throw Error(fmt::format("expected {} in the JSON, but found {:.40}", wanted, to_string(json)),
              "");
}

Json copy_of(simdjson::dom::element element) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::ARRAY: {
      Json::Array items;
      for (const auto item : simdjson::dom::array(element)) items.push_back(copy_of(item));
      return items;
    }
    case Type::OBJECT: {
      Json::Object members;
      for (const auto member : simdjson::dom::object(element)) {
        members.emplace_back(member.key, copy_of(member.value));
      }
      return members;
    }
    case Type::INT64: return static_cast<std::int64_t>(element);
    case Type::UINT64: return static_cast<std::uint64_t>(element);
    case Type::DOUBLE: return static_cast<double>(element);
    case Type::STRING: return static_cast<std::string_view>(element);
    case Type::BOOL: return static_cast<bool>(element);
    default: return {};
  }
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

Json parse_json(std::string_view text, const FilePlace& where) {
  constexpr std::size_t kDeepest = 32;
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element root;
  auto error = parser.max_depth() == kDeepest ? simdjson::SUCCESS : parser.allocate(64, kDeepest);
  if (error == simdjson::SUCCESS) error = parser.parse(text.data(), text.size()).get(root);
  if (error == simdjson::SUCCESS) return copy_of(root);
  throw Error(where, fmt::format("not valid JSON ({})", simdjson::error_message(error)),
              "restore the file from a copy, or make it again");
}

}  // namespace ibwarden::text
