#include "ibwarden/qos/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "compiler/texts.hpp"
#include "ibwarden/qos/opensm/running.hpp"
#include "ibwarden/text/strings.hpp"
#include "policy/credit_keys.hpp"
#include "service_levels.hpp"

namespace ibwarden::qos {
namespace {

std::string in_folder(const std::string& folder, const std::string& name) {
  return folder.empty() || folder.ends_with('/') ? folder + name : folder + "/" + name;
}

void refuse_unreadable_base(const opensm::File& base) {
  if (base.bytes.find('\0') == std::string::npos) return;
  throw Error({base.name}, "this is UTF-16 or not text, so OpenSM reads no setting from it",
              "save it as plain UTF-8");
}

// The base's options, with the lane limit that will be in force once the policy is merged in.
opensm::Options site_options(const Policy& policy, const EmitOptions& options) {
  const opensm::Files none;
  const opensm::Files& base = options.base ? *options.base : none;
  opensm::Options site = opensm::parse_options(base.options.name, base.options.bytes, base.startup);
  site.qos.value = true;
  site.lines.push_back({site.qos.key, "TRUE"});
  for (const CreditSetting& setting : policy.credits.settings) {
    if (setting.key != site.max_op_vls.key) continue;
    site.max_op_vls.value =
        static_cast<std::uint8_t>(opensm::code_of_data_vls(policy.credits.operational_vls.value()));
    site.max_op_vls.where = setting.place;
  }
  opensm::fill_in_omitted_keys(site, options.snapshot);
  return site;
}

// If max_op_vls were left out, the lanes would change when OpenSM restarts with its default, or a
// standby takes over.
bool must_spell_out_lanes(const opensm::Options& site) {
  return site.max_op_vls.basis == opensm::Basis::fabric &&
         (site.max_op_vls.value != opensm::kAllLanesCode || site.is_nvidias);
}

void explain_lane_limits(const opensm::Options& site, const Target& target, Problem& lack) {
  if (site.max_op_vls.basis == opensm::Basis::nvidias_default) {
    lack.cause += fmt::format(" ({} omits max_op_vls, and NVIDIA's default is 2 lanes)", site.file);
  }
  // A policy sets only max_op_vls, which these keys override.
  for (const auto* limit : {&site.max_op_vls_ca, &site.max_op_vls_sw, &site.max_op_vls_rtr}) {
    if (opensm::data_vls_of_code(limit->value) != target.data_vls) continue;
    lack.remedy += fmt::format("; for more lanes, also set {} to 0 at {}", limit->key,
                               to_string(limit->where));
  }
}

struct FilePath {
  std::string path;
  std::string to_write;  // into opensm.conf; empty if it is there
};

// A site's path stays, because a new one needs a restart. A path that only OpenSM's command line
// gives is also written into the file, so that the file is complete by itself.
FilePath path_for(const opensm::Options& site, const opensm::Setting<std::string>& setting,
                  const std::string& own) {
  const opensm::OptionLine* last = site.find(setting.key);
  if (last == nullptr || last->value.empty() || last->value == "(null)") return {own, own};
  const bool is_written = std::ranges::any_of(site.lines, [&](const opensm::OptionLine& line) {
    return line.key == setting.key && line.line != 0;
  });
  return {setting.value, is_written ? "" : setting.value};
}

void add_partitions(const Policy& policy, const EmitOptions& options, const std::string& path,
                    Emitted& emitted) {
  const Fabric* hosts = options.snapshot != nullptr ? &options.snapshot->fabric : options.hosts;
  const auto& old = emitted.files.partitions;
  const bool bases_is_ours = old && old->bytes.starts_with(kEmittedPolicyHeading);
  emitted.members = find_members(policy, hosts, options.accepted,
                                 bases_is_ours ? old->bytes : options.earlier_partitions);
  if (policy.partitions.empty()) return;
  emitted.replaced_partitions = old ? opensm::parse_partitions(old->name, old->bytes, true)
                                    : opensm::parse_partitions(path, std::nullopt, true);
  TracedText text = partitions_text(policy, emitted.members);
  emitted.files.partitions = {path, std::move(text.bytes)};
  emitted.partition_origins = std::move(text.origins);
  for (const PartitionSpec& partition : policy.partitions) {
    if (partition.pkey == kDefaultPartition) continue;
    emitted.environments.push_back({in_folder(options.folder, environment_name(policy, partition)),
                                    environment_text(policy, partition)});
  }
}

// If OpenSM cannot parse partitions.conf, it lets all hosts talk. So the file is read back as
// OpenSM would read it.
void refuse_misread_partitions(const Policy& policy, const Emitted& emitted,
                               const opensm::Partitions& read) {
  if (policy.partitions.empty()) return;
  std::optional<Problem> problem = read.rejection;
  if (!problem && !read.surprises.empty())
    problem = {read.surprises[0].where, read.surprises[0].message};
  if (!problem) return;
  throw Error(
      emitted.origin_of(problem->where),
      "OpenSM would misread the partitions.conf that this policy produces: " + problem->cause,
      "this is a bug in ibwarden, so please report it with the policy");
}

opensm::Surprises missing_files_of(const opensm::Files& base, const Policy& policy,
                                   const opensm::Options& site) {
  opensm::Surprises missing = base.surprises;
  std::erase_if(missing, [&](const opensm::Surprise& one) {
    const bool is_replaced =
        one.key == site.qos_policy_file.key ||
        (one.key == site.partition_config_file.key && !policy.partitions.empty());
    return one.kind != opensm::Oddity::missing_file || is_replaced;
  });
  return missing;
}

// Whether an earlier policy can have written this line of an emitted file. Every other line came
// from the site's file that the policy was merged into.
bool may_come_from_a_policy(const opensm::OptionLine& line, const opensm::File& emitted) {
  constexpr std::array kKeysOfAManager = {"sm_priority", "master_sm_priority", "guid",
                                          "sminfo_polling_timeout", "polling_retry_number"};
  if (std::ranges::count(kKeysOfAManager, line.key) != 0) {
    return emitted.bytes.find(std::string(kOwnComment) + "for ") != std::string::npos;
  }
  if (line.key == "partition_config_file") {
    return line.value == std::filesystem::path(emitted.name).replace_filename("partitions.conf");
  }
  return line.key == "max_op_vls" || line.key == "congestion_control" ||
         line.key.starts_with("cc_sw_cong_setting_") ||
         line.key.starts_with("cc_ca_cong_setting_") || line.key == "cc_cct" ||
         std::ranges::count(kCreditKeys, line.key, &CreditKey::name) != 0;
}

bool has_raw_map(const Policy& policy) {
  return std::ranges::any_of(
      policy.tables, [](const RawTables& raw) { return raw.key_prefix == "qos_" && raw.sl_to_vl; });
}

void refuse_cut_off_users(const Policy& policy, const Emitted& emitted,
                          const opensm::Config& config, std::vector<Problem>& problems) {
  std::set<ServiceLevel> told;
  for (const TrafficClass& traffic : policy.classes) {
    if (traffic.pinned_lane != kManagementLane) continue;
    told.insert(traffic.sl);
    problems.push_back({traffic.place,
                        fmt::format("'{}' is pinned to VL15, which carries only subnet management, "
                                    "so every port would drop its packets",
                                    traffic.name),
                        "remove 'vl', and give it 'priority: high' if it must go first"});
  }
  const std::vector<SlUser> users = sl_users(config, &policy);
  for (const PortProfile& profile : emitted.target.profiles) {
    const auto service = service_of(config.options, profile.facts, emitted.target.mtu);
    if (!service || !profile.carries_data()) continue;
    const opensm::TableSet& tables = config.options.tables(profile.facts.kind);
    for (const SlUser& user : users) {
      const bool drops = service->drops(user.sl);
      if (!user.vital || !(drops || service->starves(user.sl)) || !told.insert(user.sl).second) {
        continue;
      }
      problems.push_back({emitted.origin_of(drops ? tables.sl_to_vl.where : tables.low.where),
                          fmt::format("on {}, {} would {}, which cuts off {}",
                                      opensm::to_string(profile.facts.kind), user.sl,
                                      drops ? "be dropped" : "have no weight", user.who),
                          "map it to a lane that has weight"});
    }
  }
}

}  // namespace

FilePlace Emitted::origin_of(const FilePlace& place) const {
  std::vector traced = {std::pair(&files.options.name, &option_origins),
                        std::pair(&files.policy->name, &policy_origins)};
  if (!partition_origins.empty()) traced.emplace_back(&files.partitions->name, &partition_origins);
  for (const auto& [name, origins] : traced) {
    if (place.file != *name) continue;
    // A place with no line stands for the whole file, and so for the whole policy.
    return place.line == 0 || place.line > origins->size() ? policy_origins.front()
                                                           : origins->at(place.line - 1);
  }
  return place;
}

Emitted draft(const Policy& policy, const EmitOptions& options) {
  const opensm::File* base = options.base ? &options.base->options : nullptr;
  if (base != nullptr) refuse_unreadable_base(*base);
  const opensm::Options site = site_options(policy, options);
  const FilePath policy_path =
      path_for(site, site.qos_policy_file, in_folder(options.folder, "qos-policy.conf"));
  const FilePath partitions_path = policy.partitions.empty()
                                       ? FilePath()
                                       : path_for(site, site.partition_config_file,
                                                  in_folder(options.folder, "partitions.conf"));
  FabricFacts stated = policy.fabric;
  if (!stated.data_vls) stated.data_vls = policy.credits.operational_vls;
  Emitted emitted{.target = describe_target(stated, options.snapshot, site),
                  .keeps_running_lanes = must_spell_out_lanes(site)};
  emitted.compiled = compile(policy, emitted.target);
  if (has_raw_map(policy)) emitted.compiled.lack_of_lanes.reset();
  if (auto& lack = emitted.compiled.lack_of_lanes) explain_lane_limits(site, emitted.target, *lack);

  Policy spelled = policy;
  if (emitted.keeps_running_lanes) {
    spelled.credits.settings.push_back(
        {site.max_op_vls.key, std::to_string(site.max_op_vls.value), "", {policy.file}});
  }
  TracedText conf = options_text(spelled, emitted.compiled,
                                 {policy_path.to_write, partitions_path.to_write}, base);
  TracedText rules = policy_file_text(policy);
  emitted.files.options = {in_folder(options.folder, "opensm.conf"), std::move(conf.bytes)};
  emitted.files.policy = {policy_path.path, std::move(rules.bytes)};
  if (options.base) {
    emitted.files.partitions = options.base->partitions;
    emitted.files.enhanced_qos = options.base->enhanced_qos;
    emitted.files.startup = options.base->startup;
    emitted.missing_files = missing_files_of(*options.base, policy, site);
  }
  emitted.option_origins = std::move(conf.origins);
  emitted.policy_origins = std::move(rules.origins);
  for (const TrafficClass& traffic : policy.classes) {
    emitted.environments.push_back(
        {in_folder(options.folder, traffic.slug() + ".env"), environment_text(traffic)});
  }
  add_partitions(policy, options, partitions_path.path, emitted);
  return emitted;
}

Emitted emit(const Policy& policy, const EmitOptions& options) {
  Emitted emitted = draft(policy, options);
  require_members(emitted.members, true);
  const opensm::Config config = opensm::parse_config(emitted.files);
  refuse_misread_partitions(policy, emitted, config.partitions);
  const bool names_partitions =
      policy.partitions.empty() ||
      config.options.partition_config_file.value == emitted.files.partitions->name;
  if (config.options.qos_policy_file.value != emitted.files.policy->name || !names_partitions ||
      text::printable(options.folder) != options.folder) {
    throw Error({options.folder}, "opensm.conf cannot name a file in this folder",
                "choose a shorter path, with no '#' or control character");
  }
  std::vector<Problem> problems;
  if (const auto owner = opensm::sl_owner(config.options)) {
    problems.push_back({emitted.origin_of(config.options.routing_engine.where),
                        to_string(*owner) + ", so traffic may not stay in its class, and remapping "
                                            "its lanes can deadlock the fabric",
                        "keep the QoS files that the engine needs; only on a fat tree, use ftree, "
                        "updn, ar_ftree or ar_updn instead"});
  }
  if (emitted.compiled.lack_of_lanes) problems.push_back(*emitted.compiled.lack_of_lanes);
  if (problems.empty()) refuse_cut_off_users(policy, emitted, config, problems);
  if (!problems.empty()) throw Error(std::move(problems));
  return emitted;
}

std::optional<opensm::File> bindings_to_store(const Policy& policy, const Emitted& emitted) {
  const Bindings& bindings = emitted.members.bindings;
  if (emitted.members.news.empty()) return std::nullopt;
  if (bindings.file.empty()) {
    throw Error({policy.file},
                "this policy names hosts, whose GUIDs are recorded in a file beside the policy, "
                "but it was not read from a regular file",
                "save the policy in a file, and give that file");
  }
  return opensm::File{bindings.file, to_text(bindings)};
}

bool is_emitted_environment(std::string_view bytes) {
  return bytes.starts_with("# Puts a job in the class ") ||
         bytes.starts_with("# Puts a job in the partition ");
}

bool names_class(std::string_view opensm_conf, std::string_view slug) {
  const std::string start = std::string(kOwnComment) + "SL";
  return std::ranges::any_of(text::split(opensm_conf, '\n'), [&](std::string_view line) {
    const std::size_t verb = line.find(" is ");
    if (!line.starts_with(start) || verb == std::string_view::npos) return false;
    // The name may hold commas, and what follows it starts with one.
    for (std::string_view name = line.substr(verb + 4);; name = name.substr(0, name.rfind(','))) {
      if (slug_of(name) == slug) return true;
      if (name.find(',') == std::string_view::npos) return false;
    }
  });
}

std::vector<std::string> settings_lost(const opensm::File& existing, const Emitted& emitted) {
  const bool was_emitted = existing.bytes.find(kOwnComment) != std::string::npos;
  const opensm::Options before = opensm::parse_options(existing.name, existing.bytes);
  const opensm::Options after = opensm::parse_options("", emitted.files.options.bytes);
  std::set<std::string> lost;
  for (const opensm::OptionLine& line : before.lines) {
    if (was_emitted && may_come_from_a_policy(line, existing)) continue;
    if (!opensm::is_table_key(line.key) && after.find(line.key) == nullptr) lost.insert(line.key);
  }
  for (const opensm::Surprise& surprise : before.surprises) {
    if (surprise.kind == opensm::Oddity::unknown_key) lost.erase(surprise.key);
  }
  return {lost.begin(), lost.end()};
}

}  // namespace ibwarden::qos
