#include "plan.hpp"

#include <algorithm>

#include "cautions.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/qos/opensm/running.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

Error edited_meanwhile(const SiteManager& manager) {
  return {{manager.host.shown(manager.opensm_conf)},
          "this file changed while the fabric was being read",
          "try again"};
}

// NVIDIA's OpenSM shows master_sm_priority while it is master.
bool has_masters_priority(const Change& change, const Manager& seen) {
  const opensm::Options& options = change.old_intent.config.options;
  return seen.state == ManagerState::master && options.is_nvidias &&
         qos::priorities_of(options).as_master == seen.priority;
}

// What SMInfo will show once the manager has read the new file.
std::uint8_t priority_after(const Change& change, const Manager& seen) {
  const opensm::Options from = opensm::parse_options("", change.old_files.options.bytes);
  const opensm::Options to = opensm::parse_options("", change.new_files.options.bytes);
  if (has_masters_priority(change, seen)) {
    return static_cast<std::uint8_t>(qos::priorities_of(to).as_master);
  }
  const auto written = qos::number_in(to, "sm_priority", 15);
  // The command line holds until the file's value changes.
  const bool is_overridden = change.old_files.startup.settings.contains("sm_priority") &&
                             written == qos::number_in(from, "sm_priority", 15) &&
                             !change.unfinished;
  return written && !is_overridden ? static_cast<std::uint8_t>(*written) : seen.priority;
}

}  // namespace

bool Change::changes_qos() const {
  return to_install[1] != to_restore[1] || changes_partitions() ||
         std::ranges::any_of(changed_keys(old_files.options.bytes, new_files.options.bytes),
                             is_qos_key);
}

bool Change::changes_partitions() const {
  const auto bytes_of = [](const opensm::Files& files) {
    return files.partitions ? std::optional(files.partitions->bytes) : std::nullopt;
  };
  return bytes_of(old_files) != bytes_of(new_files);
}

bool Plan::is_late(const Change& change) const {
  const auto& seen = change.manager.seen;
  return succession && seen && std::ranges::count(succession->late, seen->guid) != 0;
}

FileSet Plan::with_first_priority(const Change& change, FileSet files) const {
  if (!is_late(change)) return files;
  // OpenSM acts on each line as it reads it, so there must be only one with this key.
  files.front().bytes =
      with_keys_from(files.front().bytes.value_or(""),
                     fmt::format("sm_priority {}\n", change.manager.seen->priority),
                     [](std::string_view key) { return key == "sm_priority"; });
  return files;
}

Plan start_plan(Site site, const Controls& controls) {
  Plan plan{.cautions = std::move(site.cautions)};
  for (SiteManager& manager : site.managers) {
    Change& change = plan.changes.emplace_back(Change{std::move(manager)});
    change.old_files = files_of(change.manager);
    change.old_intent = qos::drift::intent_of(opensm::parse_config(change.old_files));
    change.unfinished = unfinished_rollout(change.manager);
  }
  plan.before = controls.read([&](const Snapshot& seen) {
    return qos::drift::path_queries(plan.master().old_intent, seen, qos::drift::Breadth::rules);
  });
  const RunningState running = running_state(plan.before, plan.master().old_intent.config.options);
  for (Change& change : plan.changes) {
    opensm::fill_in_omitted_keys(change.old_intent.config, &plan.before);
    change.running = running;
    const auto& seen = change.manager.seen;
    if (seen && !has_masters_priority(change, *seen)) {
      change.running.settings["sm_priority"] = std::to_string(seen->priority);
    }
  }
  return plan;
}

void set_new_files(Change& change, FileSet files) {
  // A backup holds every class's file, so that it is a whole state.
  for (FileState& file : own_environments(change.manager)) {
    if (std::ranges::count(files, file.path, &FileState::path) == 0)
      files.push_back(std::move(file));
  }
  change.to_install = std::move(files);
  change.to_restore = change.manager.host.read(change.to_install);
  if (change.to_restore.front().bytes.value_or("") != change.old_files.options.bytes) {
    throw edited_meanwhile(change.manager);
  }
}

void complete_plan(Plan& plan, const RolloutOptions& options, const Controls& controls) {
  std::vector<Manager> wanted;
  for (Change& change : plan.changes) {
    const SiteManager& manager = change.manager;
    const bool is_master = &change == &plan.master();
    if (is_master || manager.process || manager.seen) {
      change.restarts = restart_reasons(change, is_master ? &plan.before : nullptr);
    }
    if (!manager.seen) continue;
    change.new_priority = priority_after(change, *manager.seen);
    wanted.push_back(*manager.seen);
    wanted.back().priority = *change.new_priority;
  }
  if (plan.master().manager.seen && plan.before.managers) {
    plan.succession = plan_succession(*plan.before.managers, wanted);
  }
  add_cautions(plan, options, controls.in_lab);
}

void refuse_if_edited(const Change& change) {
  if (change.manager.host.read(change.to_restore) != change.to_restore) {
    throw edited_meanwhile(change.manager);
  }
}

std::vector<PortRef> ports_changing_lanes(const opensm::Options& options, const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const Link& link : fabric.links()) {
    for (const PortRef end : {link.a, link.b}) {
      const auto facts = opensm::facts_of(fabric, end);
      if (!facts) continue;
      const auto lanes = opensm::program(options, *facts).operational_vls;
      if (lanes && *lanes != fabric.port(end).settings->operational_vls) ports.push_back(end);
    }
  }
  return ports;
}

}  // namespace ibwarden::rollout
