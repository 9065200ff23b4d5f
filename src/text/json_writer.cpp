#include "ibwarden/text/json_writer.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::text {
namespace {

bool needs_no_escape(char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; }

// Of a character of up to three bytes.
unsigned code_point(std::string_view character) {
  unsigned code = character[0] & (character.size() == 1 ? 0x7f : 0x7f >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3f);
  return code;
}

std::string escaped(std::string_view character) {
  if (character == "\"" || character == "\\") return "\\" + std::string(character);
  if (character == "\n") return "\\n";
  if (printable(character) == character) return std::string(character);
  return fmt::format("\\u{:04x}", code_point(character));
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  before_item();
  write_string(name);
  out_.write(depth_ <= levels_ ? ": " : ":");
  after_key_ = true;
  return *this;
}

void JsonWriter::members(const Json::Object& object) {
  for (const auto& [name, member] : object) key(name).value(member);
}

void JsonWriter::value(const Json& json) {
  std::visit(
      [this]<typename T>(const T& held) {
        if constexpr (std::is_same_v<T, Json::Object>) {
          begin_object();
          members(held);
          end_object();
        } else if constexpr (std::is_same_v<T, Json::Array>) {
          begin_array();
          for (const Json& item : held) value(item);
          end_array();
        } else {
          before_item();
          if constexpr (std::is_same_v<T, std::string>) {
            write_string(held);
          } else if constexpr (std::is_integral_v<T>) {
            out_.print("{}", held);
          } else if constexpr (std::is_floating_point_v<T>) {
            out_.write(std::isfinite(held) ? fmt::format("{}", held) : "null");
          } else {
            out_.write("null");
          }
        }
      },
      json.value());
}

void JsonWriter::begin(char bracket) {
  before_item();
  out_.write({&bracket, 1});
  ++depth_;
  first_ = true;
}

void JsonWriter::end(char bracket) {
  if (depth_-- <= levels_ && !first_) new_line();
  out_.write({&bracket, 1});
  first_ = false;
}

void JsonWriter::before_item() {
  if (std::exchange(after_key_, false) || depth_ == 0) return;
  if (!std::exchange(first_, false)) out_.write(",");
  if (depth_ <= levels_) new_line();
}

void JsonWriter::new_line() { out_.print("\n{:{}}", "", 2 * depth_); }

void JsonWriter::write_string(std::string_view text) {
  out_.write("\"");
  while (!text.empty()) {
    const std::size_t plain = std::ranges::find_if_not(text, needs_no_escape) - text.begin();
    out_.write(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;
    const std::size_t length = utf8_length(text);
    out_.write(length == 0 ? "\\ufffd" : escaped(text.substr(0, length)));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out_.write("\"");
}

std::string to_string(const Json& json) {
  return os::write_to_string([&](os::Output& out) { JsonWriter(out, 0).value(json); });
}

}  // namespace ibwarden::text
