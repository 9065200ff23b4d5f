#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "ibwarden/os/error.hpp"

namespace ibwarden::os {

// Gives the next piece of a stream at each call, and an empty one at its end.
using ByteSource = std::function<std::string()>;

std::string display_name(const std::string& path);
Error too_large(const std::string& name, std::size_t limit);

// Past `limit` bytes, both throw Error.
ByteSource file_source(const std::string& path, std::size_t limit);
// A file that is not gzipped comes as it is. Every piece but the last is full, and of an even size.
ByteSource gunzipped_source(const std::string& path, std::size_t limit);

// A byte-order mark is dropped, and what it marks as UTF-16 is converted.
ByteSource as_utf8(ByteSource source, const std::string& name);

ByteSource with_unix_line_ends(ByteSource source);

}  // namespace ibwarden::os
