#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/opensm/config.hpp"

namespace ibwarden::sm {

// One manager's opensm.conf, and the files that it names.
struct ManagerFiles {
  qos::opensm::Config config;
  // By the key that names it, such as "root_guid_file". A file that is not here is missing.
  std::map<std::string, qos::opensm::File> named;

  const std::string& name() const { return config.options.file; }
};

// Each path is an opensm.conf, or a folder with one. Copies from several hosts name the same paths,
// so a file beside a copy of opensm.conf is used in place of the file of that name on its host.
// Throws Error.
std::vector<ManagerFiles> read_manager_files(const std::vector<std::string>& paths);

// The files that a manager runs on, if their `guid` or their priority tells them from the others.
const ManagerFiles* files_of(const Manager& manager, const std::vector<Manager>& all,
                             const std::vector<ManagerFiles>& files);

// Reports how the files differ, and the settings in them that would spoil a takeover. An error is
// something that would disturb the fabric. No key's value is ever shown.
void check_files(const std::vector<ManagerFiles>& files, Report& report);

}  // namespace ibwarden::sm
