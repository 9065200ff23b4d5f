#include <algorithm>

#include "ibwarden/qos/opensm/key_tables.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/text/units.hpp"
#include "plan.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

// Ports that have lost a table which OpenSM believes to be in place, and will not write again.
Places lost_tables(const Change& change, const Snapshot& before) {
  Places lost;
  const Fabric& fabric = before.fabric;
  const opensm::Options& from = change.old_intent.config.options;
  const opensm::Options& to = change.new_intent.config.options;
  using Kind = qos::drift::Difference::Kind;
  for (const auto& difference : qos::drift::compare(change.old_intent, before).differences) {
    const bool of_map = difference.kind == Kind::sl_to_vl;
    const bool of_table = of_map || difference.kind == Kind::arbitration;
    if (!of_table || difference.never_loaded) continue;
    for (const PortRef port : difference.ports) {
      const auto facts = opensm::facts_of(fabric, port);
      if (!facts) continue;
      const opensm::PortProgram was = opensm::program(from, *facts);
      const opensm::PortProgram will = opensm::program(to, *facts);
      if (of_map ? was.sl_to_vl == will.sl_to_vl : was.high == will.high || was.low == will.low) {
        lost.emplace_back(place_of(fabric, port));
      }
    }
  }
  return lost;
}

// With QoS off OpenSM has seen no table, and its blank copy equals any table of all zeros.
Places blank_tables(const Change& change, const Snapshot& before) {
  if (change.old_intent.config.options.qos.value) return {};
  Places skipped;
  const auto blank = [](const auto& table) {
    return table &&
           std::ranges::all_of(*table, [](auto entry) { return entry == decltype(entry){}; });
  };
  for (const auto& [port, held] : *before.qos) {
    const auto facts = opensm::facts_of(before.fabric, port);
    if (!facts) continue;
    const opensm::PortProgram will = opensm::program(change.new_intent.config.options, *facts);
    if ((blank(will.high) && !blank(held.high)) || (blank(will.low) && !blank(held.low)) ||
        (blank(will.sl_to_vl) && !held.sl_to_vl.empty() &&
         held.sl_to_vl.front().lanes != SlToVl{})) {
      skipped.emplace_back(place_of(before.fabric, port));
    }
  }
  return skipped;
}

// OpenSM makes a broadcast group once, and keeps its SL, MTU and rate.
std::vector<unsigned> groups_that_change(const Change& change, const Snapshot& before) {
  std::vector<unsigned> pkeys;
  const auto held = before.broadcast_groups.value_or(std::vector<BroadcastGroup>());
  for (const opensm::Partition& partition : change.new_intent.config.partitions.all) {
    const opensm::Partition* old = change.old_intent.config.partitions.find(partition.pkey);
    std::optional<BroadcastGroup> present = old != nullptr ? old->broadcast : std::nullopt;
    const auto seen = std::ranges::find(held, partition.pkey, &BroadcastGroup::pkey);
    if (seen != held.end() && seen->sl) present = *seen;
    if (present && partition.broadcast && present != partition.broadcast)
      pkeys.push_back(partition.pkey);
  }
  return pkeys;
}

// For a key that OpenSM reads only when it starts: whether its new value is already in force.
bool is_in_force_already(const std::string& key, const Change& change) {
  const opensm::Options& from = change.old_intent.config.options;
  const opensm::Options& to = change.new_intent.config.options;
  if (key == to.qos_policy_file.key) {
    return !to.qos.value || from.qos_policy_file.value == to.qos_policy_file.value;
  }
  if (key == to.partition_config_file.key) {
    return from.partition_config_file.value == to.partition_config_file.value;
  }
  if (key != "guid") return false;
  const opensm::OptionLine* line = to.find(key);
  const auto& seen = change.manager.seen;
  return line == nullptr || (seen && text::parse_hex(line->value) == number(seen->guid));
}

}  // namespace

std::vector<RestartReason> restart_reasons(const Change& change, const Snapshot* ports) {
  const FilePlace conf = conf_of(change);
  std::vector<RestartReason> reasons;
  if (!change.to_restore.front().bytes && change.has_new_files()) {
    reasons.push_back({{conf}, "an OpenSM that started without its file never reads one"});
  }
  if (change.unfinished && change.unfinished->needs_restart) {
    reasons.push_back({{conf}, "an earlier rollout that needed a restart was not finished"});
  }
  for (const std::string& key :
       changed_keys(change.old_files.options.bytes, change.new_files.options.bytes)) {
    if (!opensm::needs_restart(key) || is_in_force_already(key, change)) continue;
    reasons.push_back({{conf}, "it reads " + key + " only when it starts"});
  }
  if (ports == nullptr) return reasons;
  const opensm::Config& from = change.old_intent.config;
  if (from.options.qos.value && from.policy && from.policy->rejection &&
      change.old_files.policy->bytes.find("qos-ulps") != std::string::npos) {
    reasons.push_back({{from.policy->rejection->where},
                       "it discarded the present policy file, and for one sweep would add that "
                       "file's qos-ulps rules to the new one"});
  }
  if (const auto pkeys = groups_that_change(change, *ports);
      change.sets_partitions() && !pkeys.empty()) {
    reasons.push_back({{conf},
                       "it never changes the SL, MTU or rate of IPoIB's broadcast group in " +
                           opensm::names_of(change.new_intent.config.partitions).of(pkeys)});
  }
  if (Places lost = lost_tables(change, *ports); !lost.empty()) {
    reasons.push_back({std::move(lost),
                       "some ports have lost their QoS tables, and it does not know that it must "
                       "write them again"});
  }
  if (Places skipped = blank_tables(change, *ports); !skipped.empty()) {
    reasons.push_back(
        {std::move(skipped), "when SIGHUP turns QoS on, it skips a table of all zeros"});
  }
  return reasons;
}

}  // namespace ibwarden::rollout
