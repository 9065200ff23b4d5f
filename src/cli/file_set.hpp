#pragma once

#include <cerrno>
#include <filesystem>
#include <vector>

#include "ibwarden/os/error.hpp"
#include "ibwarden/os/files.hpp"

namespace ibwarden::cli {

// Each file is a name, in the folder unless it is absolute, and a content. They replace the old
// ones in order, and only once all are safely written.
void write_all_or_none(const std::filesystem::path& folder, const auto& files) {
  os::make_folder(folder);
  std::vector<os::StagedFile> staged;
  staged.reserve(files.size());
  for (const auto& [name, content] : files) {
    std::error_code ignored;
    if (std::filesystem::is_directory(folder / name, ignored)) {
      throw file_error(folder / name, "write", EISDIR);
    }
    staged.emplace_back(folder / name, content);
  }
  for (os::StagedFile& file : staged) file.commit();
}

}  // namespace ibwarden::cli
