#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/qos/compiler.hpp"
#include "ibwarden/qos/members.hpp"
#include "ibwarden/qos/opensm/config.hpp"

// From a policy to the texts of OpenSM's files. Nothing here touches the disk.
namespace ibwarden::qos {

// The first line of an emitted qos-policy.conf or partitions.conf.
inline constexpr std::string_view kEmittedPolicyHeading =
    "# Written by ibwarden from a policy; change that, and emit again.";

// Starts the comments that are written into opensm.conf, so that the next merge can replace them.
inline constexpr std::string_view kOwnComment = "# ibwarden: ";

struct EmitOptions {
  // Where the files will be. It must be absolute if OpenSM is to load them.
  std::string folder;
  // A site's files, to merge into.
  std::optional<opensm::Files> base;
  // Without one, the policy's `fabric:` section describes the ports. The result refers to it.
  const Snapshot* snapshot = nullptr;
  // Where hosts are looked for, if not in the snapshot.
  const Fabric* hosts = nullptr;
  std::vector<Guid> accepted;      // as find_members() takes them
  std::string earlier_partitions;  // the partitions.conf in the folder, for its bindings
};

struct Emitted {
  // Ready for opensm::parse_config(). `options` is FOLDER/opensm.conf. `policy` and `partitions`
  // have the paths that this opensm.conf gives, which are the base's paths if it has any. If the
  // policy has no partitions, `partitions` is the base's file, unchanged.
  opensm::Files files;
  std::vector<opensm::File> environments;  // FOLDER/NAME.env, for each class and each tenant
  FoundMembers members;
  opensm::Partitions replaced_partitions;  // the base's, or else OpenSM's default
  Target target;
  Compiled compiled;
  // Files that the base names, that stay in force with the policy, and that were not found.
  opensm::Surprises missing_files;
  // Neither the policy nor the base sets max_op_vls, so it was written as the ports run it.
  bool keeps_running_lanes = false;

  // For each line of an emitted file, the place in the policy or the base that it came from.
  std::vector<FilePlace> option_origins;
  std::vector<FilePlace> policy_origins;
  std::vector<FilePlace> partition_origins;  // empty if the policy has no partitions
  // A place in another file comes back unchanged.
  FilePlace origin_of(const FilePlace& place) const;
};

// Throws Error rather than make files that would harm the fabric: with more classes than lanes,
// under a routing engine that owns the SLs, or with no weight for SL0, the manager's SL or a
// partition's; or with a member that is unknown or ambiguous.
Emitted emit(const Policy& policy, const EmitOptions& options);

// The same files with no refusal, to be judged but not installed.
Emitted draft(const Policy& policy, const EmitOptions& options);

// The file of bindings, if it must be written before the emitted files are used. Throws Error if
// the policy is in no file.
std::optional<opensm::File> bindings_to_store(const Policy& policy, const Emitted& emitted);

// The next two functions recognise emitted files by their comments, so the wording of those
// comments must not change.
bool is_emitted_environment(std::string_view bytes);
// Whether an opensm.conf came from a policy with the class that has this slug.
bool names_class(std::string_view opensm_conf, std::string_view slug);

// The site's own settings that would be lost if `emitted` replaced the `existing` opensm.conf.
std::vector<std::string> settings_lost(const opensm::File& existing, const Emitted& emitted);

}  // namespace ibwarden::qos
