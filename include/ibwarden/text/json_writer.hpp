#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "ibwarden/os/output.hpp"
#include "ibwarden/text/json.hpp"

namespace ibwarden::text {

// Streams JSON. Containers down to `indented_levels` put each member on a line; deeper ones stay on
// one line. Invalid UTF-8 becomes U+FFFD, and characters that a terminal acts on are escaped.
class JsonWriter {
 public:
  JsonWriter(os::Output& out, std::size_t indented_levels) : out_(out), levels_(indented_levels) {}

  JsonWriter& key(std::string_view name);
  void begin_object() { begin('{'); }
  void end_object() { end('}'); }
  void begin_array() { begin('['); }
  void end_array() { end(']'); }
  void value(const Json& json);
  void members(const Json::Object& object);

 private:
  void begin(char bracket);
  void end(char bracket);
  void before_item();
  void new_line();
  void write_string(std::string_view text);

  os::Output& out_;
  std::size_t levels_;
  std::size_t depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

}  // namespace ibwarden::text
