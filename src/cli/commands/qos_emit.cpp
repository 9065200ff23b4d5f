#include <filesystem>

#include "commands.hpp"
#include "file_set.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/text/strings.hpp"
#include "qos_subject.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

std::optional<qos::opensm::File> existing_file(const std::string& path) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return std::nullopt;
  return qos::opensm::File{path, os::read_bytes(path, 16 * os::kMiB)};
}

void refuse_to_replace_site_settings(const std::string& path, const qos::Emitted& emitted) {
  const auto existing = existing_file(path);
  if (!existing) return;
  const auto lost = qos::settings_lost(*existing, emitted);
  if (lost.empty()) return;
  throw Error({path},
              fmt::format("this file has {} of its own that would be lost, such as {}",
                          text::counted(lost.size(), "setting"), lost.front()),
              "give this file with --base to keep them, or write to another folder");
}

// OpenSM opens every port to every other if its partitions.conf goes missing.
void refuse_to_lose_partitions(const qos::Policy& policy, const qos::opensm::File& earlier) {
  const std::string& path = earlier.name;
  const bool is_emitted = earlier.bytes.starts_with(qos::kEmittedPolicyHeading);
  if (policy.partitions.empty() && is_emitted) {
    throw Error(
        {path},
        "the policy has no partitions, so the new opensm.conf would no longer name this file",
        "to keep the partitions, give the old opensm.conf with --base; to drop them, remove this "
        "file");
  }
  if (policy.partitions.empty() || is_emitted) return;
  throw Error({path}, "this file was not written by ibwarden, and would be lost",
              "give the opensm.conf that names it with --base, or write to another folder");
}

// If opensm.conf names a path outside the output folder, the file is written into the folder
// instead.
qos::opensm::File copy_in(const std::filesystem::path& folder, const qos::opensm::File& file,
                          const char* usual_name) {
  const std::filesystem::path wanted = file.name;
  const bool is_in_folder = wanted.lexically_normal().parent_path() == (folder / "").parent_path();
  return {is_in_folder ? wanted : folder / usual_name, file.bytes};
}

int run_qos_emit(const Arguments& arguments) {
  const std::string output = *arguments.text("--output");
  if (output.empty()) throw arguments.invalid("--output", "a folder");
  const auto folder = std::filesystem::absolute(output).lexically_normal();
  const std::optional<qos::opensm::File> earlier = existing_file(folder / "partitions.conf");
  const LoadedSubject loaded =
      load_policy_subject(arguments,
                          {.folder = folder,
                           .accepted = accepted_guids(arguments),
                           .earlier_partitions = earlier ? earlier->bytes : ""},
                          qos::emit);
  const qos::Policy& policy = *loaded.subject.policy;
  const qos::Emitted& emitted = *loaded.subject.emitted;
  const auto for_managers = qos::manager_files(policy, emitted);
  if (!arguments.has("--base")) {
    refuse_to_replace_site_settings(emitted.files.options.name, emitted);
    for (const auto& file : for_managers) refuse_to_replace_site_settings(file.name, emitted);
    if (earlier) refuse_to_lose_partitions(policy, *earlier);
  }
  Report report = qos::describe_emitted(loaded.subject);
  std::vector<qos::opensm::File> files(emitted.environments.rbegin(), emitted.environments.rend());
  std::vector<std::string> to_install;
  const auto add_named = [&](const qos::opensm::File& file, const char* usual_name,
                             const char* what) {
    if (files.emplace_back(copy_in(folder, file, usual_name)).name == file.name) return;
    to_install.push_back(fmt::format("opensm.conf keeps the site's {} path: install {} as {}", what,
                                     usual_name, file.name));
  };
  if (!policy.partitions.empty())
    add_named(*emitted.files.partitions, "partitions.conf", "partition");
  add_named(*emitted.files.policy, "qos-policy.conf", "policy");
  files.insert(files.end(), for_managers.rbegin(), for_managers.rend());
  // opensm.conf is written last, so that it never points to a file that is not there yet.
  files.push_back(emitted.files.options);
  std::vector<std::string> names;
  text::Json::Array paths;
  for (const qos::opensm::File& file : files) {
    names.insert(names.begin(), std::filesystem::path(file.name).filename());
    paths.emplace(paths.begin(), file.name);
  }
  const auto bindings = qos::bindings_to_store(policy, emitted);
  if (bindings)
    files.insert(files.begin(), {std::filesystem::absolute(bindings->name), bindings->bytes});
  write_all_or_none(folder, files);

  report.headlines.push_back(fmt::format("wrote {} in {}", text::listed(names), output));
  std::ranges::copy(to_install, std::back_inserter(report.headlines));
  if (!policy.partitions.empty()) {
    report.headlines.push_back(fmt::format(
        "on every manager, partitions.conf must be at {}; without it, OpenSM lets all hosts talk",
        emitted.files.partitions->name));
  }
  const std::string& policy_path = emitted.files.policy->name;
  if (!for_managers.empty()) {
    report.headlines.push_back(
        fmt::format("start each manager on its own opensm-NAME.conf, because opensm.conf has no "
                    "failover settings, and copy {} to the same path on each manager's host",
                    policy_path));
  }
  if (bindings) {
    std::ranges::copy(emitted.members.news, std::back_inserter(report.headlines));
    report.headlines.push_back(fmt::format("wrote {}; keep it with the policy", bindings->name));
  }
  if (policy.names_hosts()) report.details.emplace_back("bindings_file", policy.bindings.file);
  report.details.emplace_back("files", std::move(paths));
  report.details.emplace_back("qos_policy_file", policy_path);
  return print_report(arguments, report, loaded.snapshot.get());
}

}  // namespace

Command qos_emit_command() {
  return {
      .name = "qos emit",
      .summary = "Compile a policy into opensm.conf, qos-policy.conf and environment files",
      .description =
          "Writes DIR/opensm.conf, which 'opensm -F' loads as it is, the qos-policy.conf that it "
          "points to, and a file CLASS.env for each class. Those set the SL for programs, such as "
          "NCCL, that never ask the subnet manager for a path. It then shows each class's share, "
          "and the findings of 'qos lint'.\n\n"
          "With partitions in the policy, it also writes partitions.conf and NAME.env for each "
          "tenant. It looks up each host's port GUIDs in the --from snapshot, and records these "
          "bindings in a file beside the policy, which is the only file that it writes outside "
          "DIR. If a recorded host later shows a new GUID, confirm it with --accept.\n\n"
          "With an ha section in the policy, it also writes opensm-NAME.conf for each manager. "
          "That is a copy of opensm.conf with the manager's priority, and with polling settings "
          "that meet the failover timeout.\n\n"
          "--base merges into a site's opensm.conf. Every QoS table key is replaced, and so is "
          "each setting that the policy's credits section names. Every other line stays. That "
          "includes the path in qos_policy_file, so install the new qos-policy.conf at that "
          "path.\n\n"
          "It refuses, and changes no file, if there are more classes than lanes, if the routing "
          "engine chooses SLs itself, or if SL0, the subnet manager's SL or a partition's SL would "
          "be on a lane with no weight.",
      .examples =
          {"ibwarden qos emit policies/ai-training-low-table.yaml -o out",
           "ibwarden qos emit site.yaml -o out --base /etc/opensm/opensm.conf --from fabric.json"},
      .options = combined(
          {{{.names = "POLICY",
             .help = "A policy, as ibwarden-policy(5) describes",
             .required = true},
            {.names = "-o,--output",
             .value = "DIR",
             .help = "The folder to write to",
             .required = true},
            {"--base", "OPENSM_CONF", "A site's opensm.conf, to merge into"},
            {"--partitions-file", "FILE", "A copy of the partitions.conf that --base names"},
            accept_option()},
           target_options(),
           report_options()}),
      .run = run_qos_emit};
}

}  // namespace ibwarden::cli
