#pragma once

#include "ibwarden/rollout/manager_host.hpp"

namespace ibwarden::rollout {

// The files that a rollout installs more than once. Someone else may edit them in between.
class ManagedFiles {
 public:
  // `present` holds the files as they are now. The first file is opensm.conf, here and in
  // install().
  ManagedFiles(ManagerHost host, FileSet present)
      : host_(std::move(host)), known_(std::move(present)) {}

  // Someone else's additions to opensm.conf, and deletions from it, are kept.
  void install(FileSet files);

  // opensm.conf, as it was last installed.
  std::string options() const { return known_.front().bytes.value_or(""); }
  // The first file that no longer has the QoS settings that were installed, if there is one.
  std::optional<std::string> overwritten() const;
  // Each version that someone else left.
  const FileSet& edited() const { return edited_; }

 private:
  void notice_edits(const FileSet& wanted);

  ManagerHost host_;
  FileSet known_;
  FileSet perhaps_installed_;  // by a call that threw
  FileSet edited_;
  std::vector<std::string> lines_added_;
  std::vector<std::string> lines_removed_;
};

}  // namespace ibwarden::rollout
