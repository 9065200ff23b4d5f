#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/launcher.hpp"

namespace ibwarden::host {

// Names with commas or blanks between them, and ranges as Slurm writes them: "gpu[01-16,20]".
// Throws Error, naming `where`.
std::vector<std::string> parse_host_list(std::string_view text, const FilePlace& where);
// Reads such a list from each line of a file. Comments after '#', and MPI's words such as
// "slots=8", are ignored.
std::vector<std::string> read_host_file(const std::string& path);

struct ClusterRequest {
  os::Launcher launcher;
  std::vector<std::string> hosts;
  // The words that print one host's report as JSON, and what they are given as input.
  std::function<std::vector<std::string>(const std::string& host)> command;
  std::string input;
  std::chrono::nanoseconds timeout{};  // for each host
  std::vector<std::string> ignored_rules;
};

// Every host's findings, merged, and the hosts that differ from the rest.
Report check_cluster(const ClusterRequest& request);

}  // namespace ibwarden::host
