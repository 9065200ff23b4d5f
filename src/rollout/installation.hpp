#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/os/descriptor.hpp"

namespace ibwarden::rollout {

struct FileState {
  std::string path;
  std::optional<std::string> bytes;  // absent if there is no such file

  bool operator==(const FileState&) const = default;
};

using FileSet = std::vector<FileState>;

// What is at those paths now.
FileSet present_state(const FileSet& files);

// Makes all of it so, or none. It holds even if this process is killed meanwhile.
void install(const FileSet& files);

// Copies the files that exist into a new private folder inside `parent`, and returns its path.
std::string back_up(const FileSet& files, const std::string& parent);

// From before a rollout replaces a file until OpenSM is seen to run on the files, a note in their
// folder says so, and where the old ones are. A run that finds it must reload, whatever it sees.
void begin_rollout(const std::string& folder, const std::string& backup);
void end_rollout(const std::string& folder);
std::optional<std::string> unfinished_rollout(const std::string& folder);

// Keeps other rollouts out of the folder while the result lives. Throws Error if one is in it.
os::Descriptor lock_folder(const std::string& folder);

}  // namespace ibwarden::rollout
