#pragma once

#include <memory>

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/qos/lint.hpp"

// What the offline qos commands have in common.
namespace ibwarden::cli {

// --from and --data-vls.
Options target_options();
// --policy-file and --partitions-file.
Options site_file_options();
// POLICY or --opensm-conf, --base, and all of the above.
Options subject_options();

Option accept_option();
std::vector<Guid> accepted_guids(const Arguments& arguments);

qos::opensm::FileOverrides site_file_overrides(const Arguments& arguments);
// If an OpenSM on this host runs on that file, its command line is applied too. The same goes for
// base_files().
qos::opensm::Config read_site_config(const std::string& opensm_conf, const Arguments& arguments);
// The files of --base, if it is given.
std::optional<qos::opensm::Files> base_files(const Arguments& arguments);
// Throws Error unless exactly one of POLICY and --opensm-conf is given, with options that suit it.
void refuse_unclear_subject(const Arguments& arguments);

struct LoadedSubject {
  std::unique_ptr<Snapshot> snapshot;  // the subject refers to it
  qos::Subject subject;
};

using Emitter = qos::Emitted (*)(const qos::Policy&, const qos::EmitOptions&);

// It adds the snapshot and the base to the options.
LoadedSubject load_policy_subject(const Arguments& arguments, qos::EmitOptions options,
                                  Emitter emitter);
LoadedSubject load_subject(const Arguments& arguments);

// For commands that would otherwise show OpenSM's defaults for a file given by mistake.
void refuse_other_kind_of_file(const qos::opensm::Options& options);

}  // namespace ibwarden::cli
