#pragma once

#include <functional>
#include <string>

#include "ibwarden/os/input.hpp"
#include "ibwarden/text/json.hpp"

namespace ibwarden::text {

using TakeJsonPiece = std::function<void(const std::string& key, const Json& piece)>;

// Reads a large JSON object a piece at a time, so that it never exists as one tree: `take` gets
// each member's key and value or, of a member that is an array, each of its items.
// An Error that `take` throws without a file gets the file and line of the piece.
void stream_json_object(os::TextInput& input, const TakeJsonPiece& take);

inline constexpr std::size_t kLargestJsonPiece = 4 * os::kMiB;

}  // namespace ibwarden::text
