#include "ibwarden/sm/files.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "ibwarden/os/input.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/opensm/running.hpp"
#include "shared_keys.hpp"

namespace ibwarden::sm {
namespace {

namespace opensm = qos::opensm;
using std::filesystem::path;

// A file that cannot even be looked for is not known to be missing: reading it gives the error.
bool may_exist(const path& file) {
  std::error_code error;
  return std::filesystem::exists(file, error) || error;
}

opensm::File read_options_file(const std::string& given) {
  std::error_code ignored;
  const std::string name = std::filesystem::is_directory(given, ignored)
                               ? (path(given) / "opensm.conf").string()
                               : given;
  return {name, os::read_bytes(name, 2 * os::kMiB)};
}

void refuse_if_no_setting(const opensm::Options& options, const opensm::File& file) {
  const auto is_setting = [](const auto& line) { return opensm::is_known_key(line.key); };
  const bool is_text = file.bytes.find('\0') == std::string::npos;
  if (is_text && (options.lines.empty() || std::ranges::any_of(options.lines, is_setting))) return;
  throw Error({file.name},
              is_text ? "no line of this file is an OpenSM setting"
                      : "this is UTF-16 or not text, so OpenSM reads no setting from it",
              "give the manager's opensm.conf, byte for byte as it is on its host");
}

std::optional<path> locate_named_file(const opensm::Options& own,
                                      const std::vector<opensm::Options>& all,
                                      const SharedKey& key) {
  const path named = value_in(own, key);
  if (named.empty()) return std::nullopt;
  const bool shared = std::ranges::count_if(all, [&](const opensm::Options& other) {
                        return value_in(other, key) == named.string();
                      }) > 1;
  path beside = path(own.file).replace_filename(named.filename());
  if (may_exist(beside) && (shared || !may_exist(named))) return beside;
  return may_exist(named) ? std::optional(named) : std::nullopt;
}

// Under NVIDIA's OpenSM every file may give a master the same priority. The master's file is then
// the one whose sm_priority no running manager shows.
bool explains_priority(const ManagerFiles& files, const Manager& manager,
                       const std::vector<Manager>& all) {
  const qos::Priorities priorities = qos::priorities_of(files.config.options);
  if (priorities.as_standby == manager.priority) return true;
  return manager.state == ManagerState::master && priorities.as_master == manager.priority &&
         std::ranges::count(all, priorities.as_standby, &Manager::priority) == 0;
}

}  // namespace

std::vector<ManagerFiles> read_manager_files(const std::vector<std::string>& paths) {
  constexpr std::size_t kMostFiles = 16;
  if (paths.size() > kMostFiles) {
    throw Error(fmt::format("more than {} managers' files are given", kMostFiles),
                "give one for each manager of this subnet");
  }
  std::vector<opensm::File> texts;
  std::vector<opensm::Options> options;
  for (const std::string& given : paths) {
    opensm::File read = read_options_file(given);
    // A file always agrees with itself, so it must not count for two managers.
    const auto is_same = [&](const opensm::File& earlier) {
      std::error_code ignored;
      return std::filesystem::equivalent(earlier.name, read.name, ignored);
    };
    if (std::ranges::any_of(texts, is_same)) continue;
    const opensm::File& file = texts.emplace_back(std::move(read));
    refuse_if_no_setting(options.emplace_back(opensm::parse_options(file.name, file.bytes)), file);
  }
  std::vector<ManagerFiles> all(texts.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const SharedKey& key : shared_keys()) {
      const auto file = key.names_file ? locate_named_file(options[i], options, key) : std::nullopt;
      if (file) all[i].named[key.key] = {*file, os::read_bytes(*file, 16 * os::kMiB)};
    }
    const auto named = [&](const std::string& key) {
      return all[i].named.contains(key) ? std::optional(all[i].named.at(key)) : std::nullopt;
    };
    all[i].config =
        opensm::parse_config({texts[i], named("qos_policy_file"), named("partition_config_file")});
    opensm::fill_in_omitted_keys(all[i].config, nullptr);
  }
  return all;
}

const ManagerFiles* files_of(const Manager& manager, const std::vector<Manager>& all,
                             const std::vector<ManagerFiles>& files) {
  std::vector<const ManagerFiles*> by_priority;
  for (const ManagerFiles& each : files) {
    const Guid bound{
        qos::number_in(each.config.options, "guid", std::numeric_limits<std::uint64_t>::max())
            .value_or(0)};
    if (bound == manager.guid) return &each;
    if (bound == Guid{} && explains_priority(each, manager, all)) by_priority.push_back(&each);
  }
  const bool is_clear =
      by_priority.size() == 1 && std::ranges::count(all, manager.priority, &Manager::priority) == 1;
  return is_clear ? by_priority.front() : nullptr;
}

}  // namespace ibwarden::sm
