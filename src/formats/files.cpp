#include "ibwarden/formats/files.hpp"

#include <algorithm>
#include <filesystem>

#include "dumps/dump_reader.hpp"
#include "ibwarden/text/strings.hpp"
#include "snapshot/snapshot_format.hpp"

namespace ibwarden::formats {
namespace {

// OpenSM's subnet list also starts with a brace, but no quote follows that brace.
bool is_json(std::string_view start) {
  start = text::trim(start);
  if (!start.starts_with('{')) return false;
  const std::string_view rest = text::trim(start.substr(1));
  return rest.empty() || rest.starts_with('"') || rest.starts_with('}');
}

std::string db_csv_in(const std::string& folder) {
  std::vector<std::string> found;
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename();
    const bool is_hidden = name.starts_with('.');
    if (!is_hidden && (name.ends_with(".db_csv") || name.ends_with(".db_csv.gz")))
      found.push_back(name);
  }
  if (failure)
    throw Error(FilePlace{folder}, "cannot be listed: " + failure.message(),
                "name the db_csv file inside it");
  if (found.empty()) {
    throw Error(FilePlace{folder}, "is a folder, and holds no ibdiagnet2.db_csv",
                "give a file, or the folder that ibdiagnet wrote its output to");
  }
  std::ranges::sort(found);
  if (found.size() > 1) {
    throw Error(FilePlace{folder}, fmt::format("holds both {} and {}", found[0], found[1]),
                "give one of the files");
  }
  return std::filesystem::path(folder) / found.front();
}

}  // namespace

os::TextInput open_fabric_file(const std::string& path) {
  std::error_code ignored;
  const bool is_folder = path != "-" && std::filesystem::is_directory(path, ignored);
  return os::TextInput::open(is_folder ? db_csv_in(path) : path, kLargestFabricFile);
}

Snapshot read_snapshot(const std::string& path) { return read_snapshot(open_fabric_file(path)); }

Snapshot read_snapshot(os::TextInput input) {
  return is_json(input.peek(4 * os::kKiB)) ? read_json_snapshot(input) : read_dump(input);
}

}  // namespace ibwarden::formats
