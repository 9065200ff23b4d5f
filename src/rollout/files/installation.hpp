#pragma once

#include <string>
#include <vector>

#include "ibwarden/os/descriptor.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/rollout/manager_host.hpp"

// The work on this machine's files. ManagerHost says what each does.
namespace ibwarden::rollout {

FileSet present_state(const FileSet& files);
std::vector<os::StagedFile> stage_changes(const FileSet& files);
// Removes the files that a killed process had staged in the folder.
void remove_leftovers(const std::string& folder);
void install(const FileSet& files);
std::string keep_in_new_folder(const FileSet& files, const std::string& start_of_path);

// Keeps other rollouts out of the folder while the result lives. Throws Error if one is in it.
os::Descriptor lock_folder(const std::string& folder);

}  // namespace ibwarden::rollout
