#include "files/installation.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "ibwarden/os/input.hpp"

namespace ibwarden::rollout {
namespace {

// No system call renames two files at once. A child in a session of its own renames them, out of
// reach of whatever kills this process or its group.
[[noreturn]] void commit_as_child(std::vector<os::StagedFile>& staged, const FileSet& files) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  setsid();
  try {
    for (os::StagedFile& file : staged) file.commit();
  } catch (const Error&) {
    _exit(errno != 0 ? errno : EIO);
  }
  for (const FileState& file : files) {
    if (!file.bytes) unlink(file.path.c_str());
  }
  _exit(0);
}

}  // namespace

FileSet present_state(const FileSet& files) {
  FileSet present;
  for (const FileState& file : files) {
    present.push_back({file.path});
    std::error_code error;
    if (std::filesystem::exists(file.path, error) || error) {
      present.back().bytes = os::read_bytes(file.path, 16 * os::kMiB);
    }
  }
  return present;
}

std::vector<os::StagedFile> stage_changes(const FileSet& files) {
  const FileSet present = present_state(files);
  std::vector<os::StagedFile> staged;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!files[i].bytes || files[i] == present[i]) continue;
    if (std::filesystem::is_other(files[i].path)) {
      throw Error({files[i].path}, "this is not a regular file", "start OpenSM on a real file");
    }
    staged.emplace_back(files[i].path, std::string_view(*files[i].bytes));
  }
  return staged;
}

void remove_leftovers(const std::string& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(os::kStagedPrefix)) continue;
    std::filesystem::remove_all(entry.path(), ignored);
  }
}

void install(const FileSet& files) {
  std::vector<os::StagedFile> staged = stage_changes(files);
  const pid_t child = fork();
  if (child < 0) throw file_error(files.front().path, "replace", errno);
  if (child == 0) commit_as_child(staged, files);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  const FileSet after = present_state(files);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (after[i] == files[i]) continue;
    throw file_error(files[i].path, "replace",
                     WEXITSTATUS(status) != 0 ? WEXITSTATUS(status) : EIO);
  }
}

std::string keep_in_new_folder(const FileSet& files, const std::string& start_of_path) {
  const std::filesystem::path parent = std::filesystem::path(start_of_path).parent_path();
  const os::EndDelayed until_whole;
  // Only its owner can enter it, as befits a file that holds M_Keys. It gets its name last, so that
  // a partial backup is never mistaken for a complete one.
  constexpr std::size_t kRandomLetters = 6;
  std::string hidden = parent / (std::string(os::kStagedPrefix) + "XXXXXX");
  if (mkdtemp(hidden.data()) == nullptr) throw file_error(parent, "write", errno);
  std::string folder = start_of_path + hidden.substr(hidden.size() - kRandomLetters);
  try {
    for (const FileState& file : files) {
      os::replace_file(hidden + "/" + file.path, std::string_view(file.bytes.value()));
    }
    if (rename(hidden.c_str(), folder.c_str()) != 0) throw file_error(folder, "write", errno);
  } catch (const Error&) {
    std::error_code ignored;
    std::filesystem::remove_all(hidden, ignored);
    throw;
  }
  return folder;
}

os::Descriptor lock_folder(const std::string& folder) {
  os::Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) throw file_error(folder, "open", errno);
  // A file system without locks is no reason to refuse.
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error({folder}, "another rollout is changing the files here", "wait for it to end");
  }
  return lock;
}

}  // namespace ibwarden::rollout
