#include "installation.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/input.hpp"

namespace ibwarden::rollout {
namespace {

std::string note_in(const std::string& folder) { return folder + "/.ibwarden-unfinished"; }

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

void install(const FileSet& files) {
  const FileSet present = present_state(files);
  std::vector<os::StagedFile> staged;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].bytes && files[i] != present[i]) {
      staged.emplace_back(files[i].path, std::string_view(*files[i].bytes));
    }
  }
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

std::string back_up(const FileSet& files, const std::string& parent) {
  std::string stamp = os::timestamp();
  std::erase_if(stamp, [](char c) { return c == ':' || c == '-'; });
  // Only its owner can enter it, as befits a file that holds M_Keys.
  std::string folder = parent + "/ibwarden-backup-" + stamp + "-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw file_error(parent, "write", errno);
  for (const FileState& file : files) {
    if (!file.bytes) continue;
    std::filesystem::path copy = folder / std::filesystem::path(file.path).filename();
    while (std::filesystem::exists(copy)) copy += ".other";
    os::replace_file(copy, std::string_view(*file.bytes));
  }
  return folder;
}

void begin_rollout(const std::string& folder, const std::string& backup) {
  os::replace_file(note_in(folder), std::string_view(backup));
}

void end_rollout(const std::string& folder) { unlink(note_in(folder).c_str()); }

std::optional<std::string> unfinished_rollout(const std::string& folder) {
  return present_state({{note_in(folder)}}).front().bytes;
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
