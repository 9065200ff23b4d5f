#include "ibwarden/text/json_writer.hpp"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <cmath>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::text {
namespace {

bool is_printable_ascii(char c) { return c >= ' ' && c < 0x7f; }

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

// RapidJSON would pass on invalid UTF-8, and most of the characters that a terminal acts on.
std::string safely_quoted(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    quoted += length == 0 ? "\\ufffd" : escaped(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return quoted + '"';
}

void put(auto& writer, std::nullptr_t) { writer.Null(); }
void put(auto& writer, bool flag) { writer.Bool(flag); }
void put(auto& writer, std::int64_t number) { writer.Int64(number); }
void put(auto& writer, std::uint64_t number) { writer.Uint64(number); }

// RapidJSON would write 1 as 1.0, and not always the fewest digits.
void put(auto& writer, double number) {
  const std::string digits = std::isfinite(number) ? fmt::format("{}", number) : "null";
  writer.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
}

void put(auto& writer, std::string_view text) {
  if (std::ranges::all_of(text, is_printable_ascii)) {
    writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  } else {
    const std::string quoted = safely_quoted(text);
    writer.RawValue(quoted.data(), quoted.size(), rapidjson::kStringType);
  }
}

}  // namespace

// One writer for the outer levels and one for what stays on a line, which share a buffer.
class JsonWriter::Writers {
 public:
  Writers(os::Output& out, std::size_t indented_levels) : out_(out), levels_(indented_levels) {
    indented_.SetIndent(' ', 2);
  }

  void scalar(const auto& value) {
    at_this_level([&](auto& writer) { put(writer, value); });
    if (depth_ == 0) pass_on();
  }

  void begin(rapidjson::Type type) {
    if (depth_++ == levels_) {
      indented_.RawValue("", 0, type);  // for the comma and the indentation
      one_line_.Reset(buffer_);
    }
    at_this_level([&](auto& writer) {
      type == rapidjson::kObjectType ? writer.StartObject() : writer.StartArray();
    });
  }

  void end(rapidjson::Type type) {
    at_this_level([&](auto& writer) {
      type == rapidjson::kObjectType ? writer.EndObject() : writer.EndArray();
    });
    --depth_;
    pass_on();
  }

 private:
  void at_this_level(auto write) { depth_ <= levels_ ? write(indented_) : write(one_line_); }

  void pass_on() {
    out_.write({buffer_.GetString(), buffer_.GetSize()});
    buffer_.Clear();
  }

  os::Output& out_;
  std::size_t levels_;
  std::size_t depth_ = 0;
  rapidjson::StringBuffer buffer_;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> indented_{buffer_};
  rapidjson::Writer<rapidjson::StringBuffer> one_line_{buffer_};
};

JsonWriter::JsonWriter(os::Output& out, std::size_t indented_levels)
    : writers_(std::make_unique<Writers>(out, indented_levels)) {}
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::key(std::string_view name) {
  writers_->scalar(name);
  return *this;
}

void JsonWriter::begin_object() { writers_->begin(rapidjson::kObjectType); }
void JsonWriter::end_object() { writers_->end(rapidjson::kObjectType); }
void JsonWriter::begin_array() { writers_->begin(rapidjson::kArrayType); }
void JsonWriter::end_array() { writers_->end(rapidjson::kArrayType); }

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
          writers_->scalar(held);
        }
      },
      json.value());
}

std::string to_string(const Json& json) {
  return os::write_to_string([&](os::Output& out) { JsonWriter(out, 0).value(json); });
}

}  // namespace ibwarden::text
