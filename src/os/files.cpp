#include "ibwarden/os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "ibwarden/os/descriptor.hpp"
#include "ibwarden/os/error.hpp"

namespace ibwarden::os {
namespace {

namespace fs = std::filesystem;

std::string behind_links(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::is_symlink(path, error) ? fs::canonical(path, error) : fs::path(path);
  return real.empty() ? path : real.string();
}

std::string folder_of(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

void inherit_mode_and_owner(int fd, const std::string& target) {
  struct stat old = {};
  if (stat(target.c_str(), &old) == 0) {
    // Only root may give a file away; for anyone else the new file is their own.
    [[maybe_unused]] const int ignored = fchown(fd, old.st_uid, old.st_gid);
    fchmod(fd, old.st_mode & 07777);
    return;
  }
  const mode_t mask = umask(0);
  umask(mask);
  fchmod(fd, 0666 & ~mask);
}

}  // namespace

StagedFile::StagedFile(const std::string& path) : target_(behind_links(path)) {}

// Delegating makes the destructor run, and remove the staged file, when the writer throws.
StagedFile::StagedFile(const std::string& path, const Writer& writer) : StagedFile(path) {
  std::error_code ignored;
  if (fs::is_directory(target_, ignored)) throw file_error(path, "write", EISDIR);
  std::string name = folder_of(target_) + "/" + std::string(kStagedPrefix) + "XXXXXX";
  const Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) throw file_error(path, "write", errno);
  staged_ = name;
  write_to(file.get(), path, writer);
  inherit_mode_and_owner(file.get(), target_);
  if (fsync(file.get()) != 0) throw file_error(path, "write", errno);
}

StagedFile::StagedFile(const std::string& path, std::string_view content)
    : StagedFile(path, [content](Output& out) { out.write(content); }) {}

StagedFile::StagedFile(StagedFile&& other) noexcept
    : target_(std::move(other.target_)), staged_(std::exchange(other.staged_, {})) {}

StagedFile::~StagedFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

void StagedFile::commit() {
  if (rename(staged_.c_str(), target_.c_str()) != 0) throw file_error(target_, "replace", errno);
  staged_.clear();
  const Descriptor folder(open(folder_of(target_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) fsync(folder.get());
}

void replace_file(const std::string& path, const Writer& writer) {
  std::error_code ignored;
  if (!fs::is_other(path, ignored)) {
    StagedFile(path, writer).commit();
    return;
  }
  const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!device) throw file_error(path, "write", errno);
  write_to(device.get(), path, writer);
}

void replace_file(const std::string& path, std::string_view content) {
  replace_file(path, [content](Output& out) { out.write(content); });
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw file_error(path, "make the folder", error.value());
}

ScratchFolder::ScratchFolder() {
  const char* parent = std::getenv("TMPDIR");
  path_ = fs::absolute(parent != nullptr && *parent != 0 ? parent : "/tmp") / "ibwarden-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) throw file_error(path_, "create", errno);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace ibwarden::os
