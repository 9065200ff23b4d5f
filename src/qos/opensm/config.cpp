#include "ibwarden/qos/opensm/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "ibwarden/os/input.hpp"

namespace ibwarden::qos::opensm {
namespace {

File file_at(const std::string& path, std::size_t limit = 16 * os::kMiB) {
  return {path, os::read_bytes(path, limit)};
}

// A file that cannot even be looked for is not known to be missing: reading it gives the error.
bool is_missing(const std::string& path) {
  std::error_code error;
  return !std::filesystem::exists(path, error) && !error;
}

std::optional<File> named_file(const Setting<std::string>& name, bool usual, Surprises& surprises) {
  std::string path = name.value;
  if (path.empty()) return std::nullopt;
  if (!path.starts_with('/')) {
    if (is_missing(path)) path = std::filesystem::path(name.where.file).replace_filename(path);
    surprises.push_back({Oddity::relative_path, name.where, name.key,
                         fmt::format("OpenSM looks for {} in the folder that it was started in; "
                                     "ibwarden assumes that this means {}",
                                     name.value, std::filesystem::absolute(path).string()),
                         "write the absolute path"});
  }
  if (!is_missing(path)) return file_at(path);
  if (!usual) {
    surprises.push_back(
        {Oddity::missing_file, name.where, name.key,
         fmt::format(
             "{} names {}, which does not exist on this machine; OpenSM would run on without it",
             name.key, path),
         "correct the path, or run this on the manager's host"});
  }
  return std::nullopt;
}

// If the file is not at its path, this looks beside opensm.conf, as in a copy of a site's folder.
std::optional<File> enhanced_qos_file(const Setting<std::string>& name, Surprises& surprises) {
  if (!name.value.starts_with('/') || !is_missing(name.value)) {
    return named_file(name, false, surprises);
  }
  const std::string copy = std::filesystem::path(name.where.file)
                               .replace_filename(std::filesystem::path(name.value).filename());
  const bool has_copy = !name.value.ends_with('/') && !is_missing(copy);
  surprises.push_back({Oddity::missing_file, name.where, name.key,
                       fmt::format("{} names {}, which does not exist on this machine{}", name.key,
                                   name.value, has_copy ? "; " + copy + " was read instead" : ""),
                       "correct the path, or run this on the manager's host"});
  return has_copy ? std::optional(file_at(copy)) : std::nullopt;
}

}  // namespace

Files read_files(const std::string& opensm_conf, const FileOverrides& overrides,
                 const Startup& startup) {
  Files files{.options = file_at(opensm_conf, 2 * os::kMiB), .startup = startup};
  const Options options = parse_options(opensm_conf, files.options.bytes, startup);
  const auto& policy = options.qos_policy_file;
  const auto& partitions = options.partition_config_file;
  // 'ibwarden lab' starts OpenSM with these in place of the defaults.
  const auto is_labs_default = [&](const Setting<std::string>& path, const char* name) {
    return !path.given() &&
           path.value ==
               std::filesystem::absolute(opensm_conf).replace_filename(name).lexically_normal();
  };
  // A stock file names both, under its build's prefix, whether they exist or not.
  const bool usual_policy = policy.value == default_path("qos-policy.conf", opensm_conf, startup) ||
                            is_labs_default(policy, "qos-policy.conf") || !options.qos.value;
  const bool usual_partitions =
      partitions.value.ends_with("/etc/opensm/partitions.conf") ||
      is_labs_default(partitions, "partitions.conf") ||
      partitions.value == default_path("partitions.conf", opensm_conf, startup);
  files.policy = overrides.policy ? file_at(*overrides.policy)
                                  : named_file(policy, usual_policy, files.surprises);
  files.partitions = overrides.partitions
                         ? file_at(*overrides.partitions)
                         : named_file(partitions, usual_partitions, files.surprises);
  files.enhanced_qos = enhanced_qos_file(options.enhanced_qos_policy_file, files.surprises);
  return files;
}

void note_unread_copies(Files& files) {
  const Options options = parse_options(files.options.name, files.options.bytes, files.startup);
  const auto look_for_copy = [&](const Setting<std::string>& path, const char* option) {
    const std::filesystem::path copy =
        std::filesystem::path(files.options.name)
            .replace_filename(std::filesystem::path(path.value).filename());
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(copy, unreadable)) return;
    if (std::ranges::count(files.surprises, path.key, &Surprise::key) != 0) return;
    files.surprises.push_back(
        {Oddity::missing_file, path.where, path.key,
         fmt::format("{} was not read, because OpenSM would look for {}, which does not exist on "
                     "this machine",
                     copy.string(), path.value),
         fmt::format(
             "if it is a copy of the manager's file, give it with {}; otherwise set {} to its path",
             option, path.key)});
  };
  if (!files.policy) look_for_copy(options.qos_policy_file, "--policy-file");
  if (!files.partitions) look_for_copy(options.partition_config_file, "--partitions-file");
}

Config parse_config(const Files& files) {
  Config config;
  config.options = parse_options(files.options.name, files.options.bytes, files.startup);
  const bool qos = config.options.qos.value;
  config.partitions =
      files.partitions
          ? parse_partitions(files.partitions->name, files.partitions->bytes, qos)
          : parse_partitions(config.options.partition_config_file.value, std::nullopt, qos);
  if (files.policy) {
    config.policy = parse_policy_file(files.policy->name, files.policy->bytes, config.partitions);
  }
  if (files.enhanced_qos) {
    config.enhanced_qos = parse_enhanced_qos(files.enhanced_qos->name, files.enhanced_qos->bytes);
  }
  const auto add = [&](const Surprises& more) {
    config.surprises.insert(config.surprises.end(), more.begin(), more.end());
  };
  add(config.options.surprises);
  add(files.surprises);
  if (config.policy) add(config.policy->surprises);
  add(config.partitions.surprises);
  return config;
}

void turn_qos_on(Config& config) {
  config.options.qos.value = true;
  for (Partition& partition : config.partitions.all) partition.sl = partition.written_sl;
}

const PolicyFile* Config::policy_in_force() const {
  return options.qos.value && policy && !policy->rejection ? &*policy : nullptr;
}

}  // namespace ibwarden::qos::opensm
