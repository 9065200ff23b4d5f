#pragma once

#include <optional>
#include <string>

#include "ibwarden/qos/opensm/enhanced_qos.hpp"
#include "ibwarden/qos/opensm/options.hpp"
#include "ibwarden/qos/opensm/partitions.hpp"
#include "ibwarden/qos/opensm/policy_file.hpp"

namespace ibwarden::qos::opensm {

// A file's name, for messages, and its bytes as they are on disk.
struct File {
  std::string name;
  std::string bytes;
};

struct Files {
  File options;
  std::optional<File> policy;  // this and `partitions` are absent if there is no file
  std::optional<File> partitions;
  Surprises surprises;               // about finding them
  Startup startup;                   // of the OpenSM that runs on them, if that is known
  std::optional<File> enhanced_qos;  // NVIDIA's enhanced_qos_policy_file
};

// For a copy of a site's files, whose opensm.conf names paths on another machine.
struct FileOverrides {
  std::optional<std::string> policy;
  std::optional<std::string> partitions;
};

// Reads opensm.conf and the files that it names. Throws Error if opensm.conf or an override is
// missing, or if a file is unreadable or too large: 2 MiB for opensm.conf, 16 for the others.
Files read_files(const std::string& opensm_conf, const FileOverrides& overrides = {},
                 const Startup& startup = {});

// In a copy of a site's folder, opensm.conf still points to /etc/opensm, and the files beside it go
// unread. This adds a missing_file surprise for each such file.
void note_unread_copies(Files& files);

// Everything that decides what OpenSM does about QoS.
struct Config {
  Options options;
  std::optional<PolicyFile> policy;  // parsed even while QoS is off, when OpenSM never opens it
  Partitions partitions;
  Surprises surprises;  // of all the files
  std::optional<EnhancedQos> enhanced_qos;

  // Null if QoS is off, or there is no policy file, or OpenSM discards it.
  const PolicyFile* policy_in_force() const;
};

Config parse_config(const Files& files);
// Makes it what the same files would give with `qos TRUE`.
void turn_qos_on(Config& config);

inline Config read_config(const std::string& opensm_conf, const FileOverrides& overrides = {}) {
  return parse_config(read_files(opensm_conf, overrides));
}

}  // namespace ibwarden::qos::opensm
