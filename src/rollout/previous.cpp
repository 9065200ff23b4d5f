#include "previous.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "ibwarden/fabric/counterparts.hpp"
#include "ibwarden/qos/opensm/ports.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

std::string with_lines(std::string file, const std::string& lines) {
  if (lines.empty()) return file;
  if (!file.empty() && !file.ends_with('\n')) file += '\n';
  return file +
         "\n# Spelled out by a rollback: a running OpenSM does not notice a key's removal.\n" +
         lines;
}

// The lines that set one kind of port to what most of them held. A port with fewer lanes holds a
// folded copy, so only the widest have a vote.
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
  return std::tuple(tables == snapshot.qos->end() ? PortQos() : tables->second,
                    snapshot.fabric.port(port).settings,
                    of_switch ? of_switch->packet_lifetime : 0);
}

bool is_answered_as_before(const PathQuery& query, const Snapshot& before, const Snapshot& after) {
  const auto earlier = same_query(query, after.fabric, before.fabric);
  const PathAnswer* was = earlier ? find_answer(before, *earlier) : nullptr;
  const PathAnswer* is = find_answer(after, query);
  return was != nullptr && is != nullptr && was->sl == is->sl && was->terms == is->terms;
}

}  // namespace

PreviousSettings previous_settings(const Plan& plan) {
  const opensm::Options& old = plan.old_intent.config.options;
  std::map<std::string, std::optional<std::string>> lines;  // nothing if the file has the line
  for (const auto* flag : {&old.qos, &old.congestion_control}) {
    lines[flag->key] = flag->given() ? std::nullopt : std::optional<std::string>("FALSE");
  }
  for (const auto* byte :
       {&old.max_op_vls, &old.head_of_queue_lifetime, &old.leaf_head_of_queue_lifetime,
        &old.vl_stall_count, &old.leaf_vl_stall_count, &old.packet_life_time, &old.subnet_timeout,
        &old.local_phy_errors_threshold, &old.overrun_errors_threshold, &old.sm_sl}) {
    lines[byte->key] = byte->given() ? std::nullopt : std::optional(std::to_string(byte->value));
  }
  PreviousSettings previous;
  std::string added;
  for (const std::string& key : changed_keys(old, plan.new_intent.config.options)) {
    if (const auto known = lines.find(key); known != lines.end()) {
      if (known->second) added += fmt::format("{} {}\n", key, *known->second);
    } else if (old.find(key) == nullptr && !opensm::is_table_key(key) &&
               !opensm::needs_restart(key)) {
      previous.keys_left.push_back(key);
    }
  }
  previous.options = with_lines(plan.old_files.options.bytes, added);
  return previous;
}

opensm::Files files_with_previous_tables(const Plan& plan) {
  opensm::Files files = plan.new_files;
  std::string lines = fmt::format("qos TRUE\nqos_policy_file {}\n", files.policy->name);
  for (const opensm::PortKind kind : opensm::kPortKinds)
    lines += held_table_lines(plan.before, kind);
  files.options.bytes = with_lines(previous_settings(plan).options, lines);
  // With QoS off, every path had SL0.
  files.policy->bytes = "qos-ulps\n  default : 0\nend-qos-ulps\n";
  return files;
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
