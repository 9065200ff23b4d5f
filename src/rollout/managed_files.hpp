#pragma once

#include "installation.hpp"

namespace ibwarden::rollout {

// The files that a rollout installs more than once. Someone else may edit them in between.
class ManagedFiles {
 public:
  // As they are now. The first is opensm.conf, here and in install().
  explicit ManagedFiles(FileSet present) : known_(std::move(present)) {}

  // The lines that someone added to opensm.conf, or removed from it, stay so.
  void install(FileSet files);

  // opensm.conf, as it was last installed.
  const std::string& options() const { return known_.front().bytes.value(); }
  // Each version that someone else left.
  const FileSet& edited() const { return edited_; }

 private:
  void notice_edits();

  FileSet known_;
  FileSet edited_;
  std::vector<std::string> lines_added_;
  std::vector<std::string> lines_removed_;
};

}  // namespace ibwarden::rollout
