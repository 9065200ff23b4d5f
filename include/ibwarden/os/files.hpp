#pragma once

#include <string>
#include <string_view>

#include "ibwarden/os/output.hpp"
#include "ibwarden/os/signals.hpp"

namespace ibwarden::os {

// Starts the name of what waits to be renamed. Only a killed process leaves one behind.
inline constexpr std::string_view kStagedPrefix = ".ibwarden-staged-";

// A file's next content, whole and synced, waiting beside it. Stage every file of a set before
// committing the first, so that a full disk changes none. An existing file's mode and owner are
// kept, and a symbolic link is followed. Destroyed without commit(), it leaves nothing.
class StagedFile {
 public:
  StagedFile(const std::string& path, const Writer& writer);
  StagedFile(const std::string& path, std::string_view content);
  StagedFile(StagedFile&& other) noexcept;
  StagedFile& operator=(StagedFile&&) = delete;
  ~StagedFile();

  void commit();

 private:
  explicit StagedFile(const std::string& path);

  EndDelayed until_committed_or_removed_;
  std::string target_;
  std::string staged_;
};

// Replaces a file atomically. A device or pipe, such as /dev/stdout, is written directly.
void replace_file(const std::string& path, const Writer& writer);
void replace_file(const std::string& path, std::string_view content);

// With its parents, unless it is there.
void make_folder(const std::string& path);

// A new folder under $TMPDIR, removed with its content at destruction.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  EndDelayed until_removed_;
  std::string path_;
};

}  // namespace ibwarden::os
