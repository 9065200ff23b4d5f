#include "ibwarden/formats/files.hpp"

#include "dumps/dump_reader.hpp"
#include "ibwarden/text/strings.hpp"
#include "snapshot/snapshot_format.hpp"

namespace ibwarden::formats {
namespace {

// OpenSM's subnet list starts with a brace too, but no quote follows it.
bool is_json(std::string_view start) {
  start = text::trim(start);
  if (!start.starts_with('{')) return false;
  const std::string_view rest = text::trim(start.substr(1));
  return rest.empty() || rest.starts_with('"') || rest.starts_with('}');
}

}  // namespace

Snapshot read_snapshot(const std::string& path) {
  return read_snapshot(os::TextInput::open(path, kLargestFabricFile));
}

Snapshot read_snapshot(os::TextInput input) {
  return is_json(input.peek(4 * os::kKiB)) ? read_json_snapshot(input) : read_dump(input);
}

}  // namespace ibwarden::formats
