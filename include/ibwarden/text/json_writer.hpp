#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "ibwarden/os/output.hpp"
#include "ibwarden/text/json.hpp"

namespace ibwarden::text {

// Streams JSON. Containers down to `indented_levels` put each member on a line; deeper ones stay on
// one line. Invalid UTF-8 becomes U+FFFD, and characters that a terminal acts on are escaped.
class JsonWriter {
 public:
  JsonWriter(os::Output& out, std::size_t indented_levels);
  ~JsonWriter();

  JsonWriter& key(std::string_view name);
  void begin_object();
  void end_object();
  void begin_array();
  void end_array();
  void value(const Json& json);
  void members(const Json::Object& object);

 private:
  class Writers;
  std::unique_ptr<Writers> writers_;
};

}  // namespace ibwarden::text
