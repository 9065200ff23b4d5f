#include "files/previous.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "ibwarden/fabric/counterparts.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/qos/opensm/running.hpp"
#include "ibwarden/tenants/access.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

constexpr std::string_view kSpelledOut =
    "# Spelled out by a rollback: a running OpenSM does not notice a key's removal.";

std::string with_lines(std::string file, const std::string& lines) {
  if (lines.empty()) return file;
  if (!file.empty() && !file.ends_with('\n')) file += '\n';
  return fmt::format("{}{}\n{}", file, kSpelledOut, lines);
}

// The values of the keys that a policy sets on every manager, and that a reload follows.
Settings qos_values(const opensm::Options& options) {
  Settings all;
  for (const auto* flag : {&options.qos, &options.congestion_control}) {
    all[flag->key] = flag->value ? "TRUE" : "FALSE";
  }
  for (const auto* byte :
       {&options.max_op_vls, &options.head_of_queue_lifetime, &options.leaf_head_of_queue_lifetime,
        &options.vl_stall_count, &options.leaf_vl_stall_count, &options.packet_life_time,
        &options.subnet_timeout, &options.local_phy_errors_threshold,
        &options.overrun_errors_threshold, &options.sm_sl}) {
    all[byte->key] = std::to_string(byte->value);
  }
  return all;
}

const Settings& qos_defaults() {
  static const Settings defaults = qos_values(opensm::parse_options("", ""));
  return defaults;
}

// Defaults for the keys that `ha` sets, since no port shows them. A running manager's priority is
// read from SMInfo instead, and `guid` needs a restart.
Settings failover_defaults() {
  const qos::Polling usual;
  return {{"sm_priority", "0"},
          {"sminfo_polling_timeout", std::to_string(usual.interval.count())},
          {"polling_retry_number", std::to_string(usual.retries)}};
}

std::optional<std::string> value_of(const Settings& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end() ? std::nullopt : std::optional(found->second);
}

// The lines of opensm.conf that go with some keys, and the others.
struct PartedLines {
  std::string taken;
  std::string rest;
};

PartedLines parted(const std::string& bytes,
                   const std::function<bool(std::string_view)>& is_taken) {
  std::set<std::size_t> numbers;
  for (const opensm::OptionLine& line : opensm::parse_options("", bytes).lines) {
    if (is_taken(line.key)) numbers.insert(line.line);
  }
  std::vector<std::string_view> lines = text::split(bytes, '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  PartedLines parts;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_ours = lines[i].starts_with(qos::kOwnComment) || lines[i] == kSpelledOut;
    (is_ours || numbers.contains(i + 1) ? parts.taken : parts.rest)
        .append(lines[i])
        .push_back('\n');
  }
  return parts;
}

// The lines that set one kind of port to what most of them held. A port with fewer lanes holds a
// folded copy, so only the ports with the most lanes count.
std::string held_table_lines(const Snapshot& before, opensm::PortKind kind) {
  std::map<std::pair<unsigned, std::string>, std::size_t> votes;
  for (const auto& [port, held] : *before.qos) {
    const auto& settings = before.fabric.port(port).settings;
    if (opensm::kind_of(before.fabric, port) != kind || !settings) continue;
    const std::string_view prefix = opensm::key_prefix(kind);
    std::string lines = fmt::format("{}high_limit {}\n", prefix, settings->vl_high_limit);
    if (!held.sl_to_vl.empty()) {
      lines += fmt::format("{}sl2vl {}\n", prefix, opensm::spelled(held.sl_to_vl.front().lanes));
    }
    if (held.high) lines += fmt::format("{}vlarb_high {}\n", prefix, opensm::spelled(*held.high));
    if (held.low) lines += fmt::format("{}vlarb_low {}\n", prefix, opensm::spelled(*held.low));
    ++votes[{settings->operational_vls, std::move(lines)}];
  }
  const auto merit = [](const auto& vote) { return std::pair(vote.first.first, vote.second); };
  return votes.empty() ? "" : std::ranges::max_element(votes, {}, merit)->first.second;
}

auto state_of(const Snapshot& snapshot, PortRef port) {
  const auto tables = snapshot.qos->find(port);
  const auto& of_switch = snapshot.fabric.node(port.node).switch_settings;
  const PartitionTable* keys = key_table_at(snapshot, port);
  return std::tuple(tables == snapshot.qos->end() ? PortQos() : tables->second,
                    snapshot.fabric.port(port).settings, of_switch ? of_switch->packet_lifetime : 0,
                    keys != nullptr ? *keys : PartitionTable());
}

bool is_answered_as_before(const PathQuery& query, const Snapshot& before, const Snapshot& after) {
  const auto earlier = same_query(query, after.fabric, before.fabric);
  const PathAnswer* was = earlier ? find_answer(before, *earlier) : nullptr;
  const PathAnswer* is = find_answer(after, query);
  return was != nullptr && is != nullptr && was->sl == is->sl && was->terms == is->terms;
}

}  // namespace

RunningState running_state(const Snapshot& snapshot, const opensm::Options& master) {
  RunningState state{opensm::values_in_force(snapshot)};
  if (const auto code = opensm::running_lane_code(master, snapshot.fabric)) {
    state.settings[master.max_op_vls.key] = std::to_string(*code);
  }
  std::erase_if(state.settings, [&](const auto& one) { return master.find(one.first) != nullptr; });
  if (!snapshot.qos) return state;
  for (const opensm::PortKind kind : opensm::kPortKinds) {
    state.tables += held_table_lines(snapshot, kind);
  }
  return state;
}

std::vector<std::string> changed_keys(std::string_view from, std::string_view to) {
  std::map<std::string, std::array<std::optional<std::string>, 2>> values;
  for (const auto& line : opensm::parse_options("", from).lines) values[line.key][0] = line.value;
  for (const auto& line : opensm::parse_options("", to).lines) values[line.key][1] = line.value;
  std::vector<std::string> keys;
  for (auto& [key, pair] : values) {
    // A stock file spells out that each table is not set.
    for (auto& value : pair) {
      const bool unset = value == "(null)" || (key.ends_with("_max_vls") && value == "0") ||
                         (key.ends_with("_high_limit") && value == "-1");
      if (opensm::is_table_key(key) && unset) value.reset();
    }
    if (pair[0] != pair[1]) keys.push_back(key);
  }
  return keys;
}

PreviousSettings previous_settings(const opensm::Files& old, std::string_view present,
                                   const Settings& then, const Settings& now) {
  const std::vector<std::string> changed = changed_keys(old.options.bytes, present);
  std::set<std::string> keys(changed.begin(), changed.end());
  for (const auto& [key, value] : then) {
    // The reload may be a restart, which would give the ports all their lanes.
    const bool limits_lanes = key == "max_op_vls" && value != qos_defaults().at(key);
    if (limits_lanes || value_of(now, key).value_or(value) != value) keys.insert(key);
  }
  opensm::Options written = opensm::parse_options("", old.options.bytes);
  opensm::fill_in_omitted_keys(written, nullptr);
  const Settings defaults = qos_values(written);
  PreviousSettings previous;
  std::string added;
  for (const std::string& key : keys) {
    if (opensm::is_table_key(key) || opensm::needs_restart(key)) continue;
    const opensm::OptionLine* line = written.find(key);
    // A value that changes in the file replaces the command line's in a running OpenSM.
    std::optional<std::string> value = value_of(old.startup.settings, key);
    if (line != nullptr && value.value_or(line->value) == line->value) continue;
    if (!value) value = value_of(then, key);
    if (!value) value = value_of(failover_defaults(), key);
    if (!value && defaults.contains(key)) {
      value = defaults.at(key);
      previous.keys_assumed.push_back(key);
    }
    if (value) {
      added += fmt::format("{} {}\n", key, *value);
    } else {
      previous.keys_left.push_back(key);
    }
  }
  previous.options = with_lines(old.options.bytes, added);
  return previous;
}

qos::drift::Intent intent_as_then(opensm::Files files, const Settings& then) {
  const opensm::Options written = opensm::parse_options("", files.options.bytes);
  std::string lines;
  for (const auto& [key, value] : then) {
    if (written.find(key) == nullptr) lines += fmt::format("{} {}\n", key, value);
  }
  files.options.bytes = with_lines(std::move(files.options.bytes), lines);
  return qos::drift::intent_of(opensm::parse_config(files));
}

opensm::Files files_that_write(opensm::Files old, const std::string& tables,
                               const std::string& policy_path) {
  old.options.bytes =
      with_lines(std::move(old.options.bytes),
                 fmt::format("qos TRUE\nqos_policy_file {}\n{}", policy_path, tables));
  // With QoS off, every path had SL0.
  old.policy = {policy_path, "qos-ulps\n  default : 0\nend-qos-ulps\n"};
  return old;
}

bool is_qos_key(std::string_view key) {
  const bool is_of_congestion =
      key.starts_with("cc_sw_cong_") || key.starts_with("cc_ca_cong_") || key == "cc_cct";
  return opensm::is_table_key(key) || is_of_congestion || qos_defaults().contains(std::string(key));
}

std::string with_keys_from(const std::string& present, const std::string& source,
                           const std::function<bool(std::string_view)>& is_taken) {
  const PartedLines own = parted(present, is_taken);
  const PartedLines other = parted(source, is_taken);
  if (own.rest == other.rest) return source;
  return own.taken == other.taken ? present : own.rest + other.taken;
}

std::vector<PortRef> ports_with_other_lanes(const Snapshot& before, const Snapshot& after) {
  std::vector<PortRef> ports;
  for (const Link& link : after.fabric.links()) {
    const auto earlier = same_port(link.a, after.fabric, before.fabric);
    if (!earlier) continue;
    const auto& was = before.fabric.port(*earlier).settings;
    const auto& is = after.fabric.port(link.a).settings;
    if (was && is && was->operational_vls != is->operational_vls) ports.push_back(link.a);
  }
  return ports;
}

std::vector<PortRef> ports_with_other_tables(const Snapshot& before, const Snapshot& after) {
  std::vector<PortRef> ports;
  for (const auto& [port, held] : *after.qos) {
    const auto earlier = same_port(port, after.fabric, before.fabric);
    if (!earlier || !before.qos->contains(*earlier)) continue;
    if (before.qos->at(*earlier) != held) ports.push_back(port);
  }
  return ports;
}

bool drifts_only_as_before(const std::vector<qos::drift::Difference>& differences,
                           const Snapshot& before, const Snapshot& after) {
  const auto is_unchanged = [&](PortRef now) {
    const auto then = same_port(now, after.fabric, before.fabric);
    return then && state_of(before, *then) == state_of(after, now);
  };
  return std::ranges::all_of(differences, [&](const qos::drift::Difference& difference) {
    if (difference.kind == qos::drift::Difference::Kind::path) {
      return std::ranges::all_of(difference.queries, [&](const PathQuery& query) {
        return is_answered_as_before(query, before, after);
      });
    }
    return std::ranges::all_of(difference.ports, is_unchanged);
  });
}

}  // namespace ibwarden::rollout
