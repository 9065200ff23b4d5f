#include "ibwarden/qos/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "ibwarden/qos/compiler.hpp"
#include "ibwarden/qos/members.hpp"
#include "ibwarden/qos/opensm/unmodelled.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "import/rules.hpp"
#include "policy/credit_keys.hpp"
#include "policy/port_types.hpp"
#include "service_levels.hpp"

namespace ibwarden::qos {
namespace {

using TableLines = std::array<std::string, 4>;

TableLines table_lines(const opensm::TableSet& set) {
  const auto entries = [](const ArbitrationTable& table) {
    return table.empty() ? "[]" : yaml_string(opensm::spelled(table));
  };
  return {"sl2vl: " + yaml_string(opensm::spelled(set.sl_to_vl.value)),
          "vlarb_high: " + entries(set.high.value), "vlarb_low: " + entries(set.low.value),
          fmt::format("high_limit: {}", set.high_limit.value)};
}

// The switch ports' tables stand for all, and each other type lists how it differs.
std::string tables_yaml(const opensm::Options& options) {
  const TableLines common = table_lines(options.tables(opensm::PortKind::switch_external));
  std::string yaml = "tables:\n  all:\n";
  for (const std::string& line : common) yaml += "    " + line + "\n";
  for (const opensm::PortKind kind : opensm::kPortKinds) {
    const TableLines own = table_lines(options.tables(kind));
    if (own == common) continue;
    const auto* scope =
        std::ranges::find(kTableScopes, opensm::key_prefix(kind), &TableScope::key_prefix);
    yaml += fmt::format("  {}:\n", scope->name);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (own.at(i) != common.at(i)) yaml += "    " + own.at(i) + "\n";
    }
  }
  return yaml;
}

std::string credits_yaml(const opensm::Options& options, Imported& result) {
  std::string yaml;
  if (const unsigned lanes = opensm::data_vls_of_code(options.max_op_vls.value); lanes < 15) {
    yaml += fmt::format("  operational_vls: {}\n", std::max(lanes, 1U));
  }
  for (const auto* setting :
       {&options.head_of_queue_lifetime, &options.leaf_head_of_queue_lifetime,
        &options.packet_life_time, &options.subnet_timeout, &options.vl_stall_count,
        &options.leaf_vl_stall_count, &options.local_phy_errors_threshold,
        &options.overrun_errors_threshold}) {
    const auto* key = std::ranges::find(kCreditKeys, setting->key, &CreditKey::name);
    const unsigned code = setting->value;
    if (!setting->given() || key == kCreditKeys.end() || code == key->opensm_default) continue;
    if (code <= key->most) {
      yaml += fmt::format("  {}: {}\n", key->name,
                          key->kind == CreditKey::Kind::count
                              ? std::to_string(code)
                              : text::format_duration(time_of_code(code)));
    } else if (key->kind == CreditKey::Kind::lifetime && code < 32) {
      yaml += fmt::format("  {}: off\n", key->name);
    } else {
      result.losses.push_back(fmt::format("{}: {} is out of range, and is left out",
                                          to_string(setting->where), key->name));
    }
  }
  return yaml.empty() ? "" : "credits:\n" + yaml;
}

// A class for each SL that is in use, and for the first SL of each other lane that sends.
std::set<ServiceLevel> levels_for_classes(const opensm::Config& config, const ImportedRules& rules,
                                          const PortService& service) {
  std::set<ServiceLevel> levels = {rules.default_sl};
  for (const SlUser& user : sl_users(config, nullptr)) levels.insert(user.sl);
  for (unsigned number = 0; number < kServiceLevels; ++number) {
    const auto sl = ServiceLevel(number);
    const auto same_lane = [&](ServiceLevel other) {
      return service.lane(other) == service.lane(sl);
    };
    if (!service.drops(sl) && !service.starves(sl) && std::ranges::none_of(levels, same_lane)) {
      levels.insert(sl);
    }
  }
  return levels;
}

// In tenths of a point. Empty unless the tables give each class one share that is certain.
std::map<ServiceLevel, long> shares_of_classes(const std::set<ServiceLevel>& levels,
                                               const PortService& service) {
  if (!service.arbiter) return {};
  Lanes busy;
  for (const ServiceLevel sl : levels) {
    const unsigned lane = number(service.lane(sl));
    if (busy[lane] || service.drops(sl) || service.starves(sl)) return {};
    busy[lane] = !lanes_of(service.arbiter->high)[lane];
  }
  const auto got = shares(*service.arbiter, busy);
  std::map<ServiceLevel, long> tenths;
  double so_far = 0;
  for (const ServiceLevel sl : levels) {
    const Span span = got.at(number(service.lane(sl)));
    if (span.most == 0) continue;
    if (span.most - span.least > kShareTolerance || span.least < 0.002) return {};
    const double share = shares(*service.arbiter, busy, kReadings[0]).at(number(service.lane(sl)));
    // Rounding the running sum keeps the total at exactly 100.
    tenths[sl] = std::lround((so_far + share) * 1000) - std::lround(so_far * 1000);
    so_far += share;
  }
  return tenths;
}

std::string classes_yaml(const opensm::Config& config, const ImportedRules& rules) {
  const opensm::Options& options = config.options;
  const PortService service = service_of(options, {.kind = opensm::PortKind::switch_external}, 4096)
                                  .value_or(PortService{});
  const std::set<ServiceLevel> levels = levels_for_classes(config, rules, service);
  const bool is_uniform = std::ranges::all_of(options.table_sets, [&](const opensm::TableSet& set) {
    return table_lines(set) == table_lines(options.table_sets[0]);
  });
  auto tenths = shares_of_classes(levels, service);
  if (!is_uniform) tenths.clear();
  std::string yaml = "classes:\n";
  std::set<std::string> names;
  for (const ServiceLevel sl : levels) {
    TrafficClass traffic{.name = rules.level_names.at(number(sl)).substr(0, 60), .sl = sl};
    while (!names.insert(traffic.slug()).second) traffic.name += fmt::format("-sl{}", number(sl));
    yaml += fmt::format("  - name: {}\n    sl: {}\n", yaml_string(traffic.slug()), number(sl));
    if (tenths.contains(sl))
      yaml += fmt::format("    share: {:g}%\n", static_cast<double>(tenths[sl]) / 10);
    if (is_uniform && service.arbiter &&
        lanes_of(service.arbiter->high)[number(service.lane(sl))]) {
      yaml += "    priority: high\n";
    }
    if (sl == rules.default_sl) yaml += "    default: true\n";
    if (!rules.matches.at(number(sl)).empty()) yaml += "    match:\n";
    for (const std::string& match : rules.matches.at(number(sl))) yaml += "      - " + match + "\n";
  }
  return yaml;
}

// If so, the policy gets `high_table: false`, so that tables compiled later in place of the raw
// ones avoid them too.
bool avoids_high_table_and_zeros(const opensm::Options& options) {
  return std::ranges::all_of(options.table_sets, [](const opensm::TableSet& set) {
    return lanes_of(set.high.value).none() && set.low.value.size() >= kCommonEntries &&
           std::ranges::count(set.low.value, 0, &ArbitrationEntry::weight) == 0;
  });
}

void note_what_stays_behind(const opensm::Config& config, Imported& result) {
  const opensm::Options& options = config.options;
  const bool is_on_by_default = options.is_nvidias && options.find(options.qos.key) == nullptr;
  if (!options.qos.value && !is_on_by_default) {
    result.notes.emplace_back("QoS is off in these files; the emitted ones turn it on");
  }
  if (const auto owner = opensm::sl_owner(options)) {
    result.losses.push_back(to_string(*owner) + ", and a policy cannot express that");
  }
  const auto left_out = [](const std::string& key, const FilePlace& where) {
    return fmt::format("{}: {} cannot be expressed in a policy, and is left out", to_string(where),
                       key);
  };
  for (const opensm::UnmodelledKey& key : opensm::unmodelled_keys(options)) {
    (key.changes_tables ? result.losses : result.notes).push_back(left_out(key.key, key.where));
  }
  for (const auto* limit :
       {&options.max_op_vls_ca, &options.max_op_vls_sw, &options.max_op_vls_rtr}) {
    if (limit->value != 0) result.notes.push_back(left_out(limit->key, limit->where));
  }
  for (const opensm::Surprise& surprise : config.surprises) {
    if (surprise.kind != opensm::Oddity::missing_file) continue;
    result.losses.push_back(to_string(surprise.where) + ": " + surprise.message);
  }
}

}  // namespace

Imported import_policy(const opensm::Config& config, const Fabric* fabric) {
  Imported result;
  note_what_stays_behind(config, result);
  const ImportedRules rules = import_rules(config, result);
  std::string body = "version: 1\n" + classes_yaml(config, rules);
  if (!rules.port_groups.empty()) body += "port_groups:\n" + rules.port_groups;
  const std::string partitions = import_partitions(config, fabric, result);
  constexpr std::size_t kRoomForTheRest = std::size_t{16} * 1024;
  if (body.size() + partitions.size() + kRoomForTheRest <= kLargestPolicy) {
    body += partitions;
  } else if (!partitions.empty()) {
    result.notes.emplace_back(
        "the partitions list more GUIDs than a policy holds, so they are left out, and the site's "
        "file stays in force; --from shortens them to host lists");
  }
  if (avoids_high_table_and_zeros(config.options)) body += "fabric:\n  high_table: false\n";
  body += credits_yaml(config.options, result);
  body +=
      "# These are the tables as OpenSM reads them. To have tables compiled from the classes,\n"
      "# see that they have shares, and remove this section.\n" +
      tables_yaml(config.options);
  result.policy = fmt::format(
      "# Imported from {}.\n# Emit it with --base, to keep that file's other settings.\n",
      text::printable(config.options.file));
  for (const auto* remarks : {&result.notes, &result.losses}) {
    for (const std::string& remark : *remarks)
      result.policy += "# Note: " + text::printable(remark) + "\n";
  }
  result.policy += body;
  // Parse the result, so that a site that exceeds a policy's limits learns it now, and not at its
  // first emit.
  const Policy policy = parse_policy("the imported policy", result.policy);
  FoundMembers members = find_members(policy, fabric, {});
  for (const Problem& problem : members.problems) result.losses.push_back(to_string(problem));
  if (policy.names_hosts()) result.bindings = std::move(members.bindings.ports);
  return result;
}

}  // namespace ibwarden::qos
