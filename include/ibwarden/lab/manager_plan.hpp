#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/lab/twin.hpp"

namespace ibwarden::lab {

// What OpenSM reads in place of a file that opensm.conf names. If neither member is set, it reads
// the named file.
struct LabFile {
  std::optional<std::string> path;
  std::optional<std::string> to_copy;  // into the lab, where OpenSM then reads it
};

// An OpenSM that is to run on the twin.
struct ManagerPlan {
  PortRef port;
  std::string opensm_conf;  // an absolute path; if it is empty, the lab makes an empty file
  LabFile policy;
  LabFile partitions;
  unsigned priority = 0;
  // OpenSM folds the tables for the lanes that a port has, before it changes them.
  bool sweeps_twice = false;
  std::vector<std::string> notes;  // for the user
};

// Without a host, the manager runs where clients attach. Without a file, it uses OpenSM's defaults.
// Throws Error if the host or the file cannot be used in a lab.
ManagerPlan plan_manager(const Twin& twin, const std::optional<std::string>& host,
                         const std::optional<std::string>& opensm_conf);

}  // namespace ibwarden::lab
