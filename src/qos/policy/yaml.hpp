#pragma once

#include <string>
#include <vector>

#include "ibwarden/os/error.hpp"

// YAML as a small tree with places, aliases expanded. Only yaml.cpp sees yaml-cpp.
namespace ibwarden::qos::yaml {

struct Value {
  enum class Kind { nothing, scalar, list, map };

  Kind kind = Kind::nothing;
  std::string text;
  std::vector<Value> items;  // of a map: key, value, key, value...
  std::size_t line = 0;
  std::size_t column = 0;

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
};

// Throws Error on bad syntax, and past the limits of depth and of expanded size.
Value parse(const std::string& file, std::string content);

}  // namespace ibwarden::qos::yaml
