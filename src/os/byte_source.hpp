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

ByteSource file_source(const std::string& path, std::size_t limit);

// Each looks at the first bytes, and passes the stream through if it is not of its kind.
ByteSource gunzipped(ByteSource source, const std::string& name, std::size_t limit);
ByteSource as_utf8(ByteSource source);

ByteSource with_unix_line_ends(ByteSource source);

}  // namespace ibwarden::os
