#include "ibwarden/rollout/apply.hpp"

#include "files/installation.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/lint.hpp"
#include "ibwarden/qos/opensm/paths.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/tenants/rules.hpp"
#include "managers/ha_names.hpp"
#include "steps/rollout.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

// The merged opensm.conf, with this manager's priority and the polling.
std::string with_failover(qos::Policy policy, const qos::Emitted& emitted, const Change& change,
                          std::size_t place) {
  // Each manager's own file is the base here, so a port that it names is the right one.
  const auto bound = qos::number_in(change.old_intent.config.options, "guid", UINT64_MAX);
  for (qos::ManagerSpec& spec : policy.failover->managers) {
    if (!spec.port && bound.value_or(0) != 0) spec.port = Guid{*bound};
  }
  return qos::manager_files(policy, emitted).at(place).bytes;
}

void require_whole_path(const opensm::File& file, const opensm::Setting<std::string>& setting) {
  if (file.name.starts_with('/')) return;
  throw Error(setting.where,
              setting.key + " is a relative path, so the file that OpenSM reads is not known",
              "give an absolute path, and restart OpenSM");
}

qos::Emitted merge_policy(const qos::Policy& policy, const Snapshot& before, Change& change,
                          std::optional<std::size_t> place_under_ha,
                          const std::vector<Guid>& accepted) {
  const SiteManager& manager = change.manager;
  qos::Emitted emitted = qos::emit(policy, {.folder = manager.folder(),
                                            .base = change.old_files,
                                            .snapshot = &before,
                                            .accepted = accepted});
  emitted.files.options.name = manager.opensm_conf;
  const opensm::File& rules = *emitted.files.policy;
  const opensm::Options& site = change.old_intent.config.options;
  require_whole_path(rules, site.qos_policy_file);
  change.new_intent = qos::drift::intent_of(policy, emitted);
  change.new_files = emitted.files;
  if (place_under_ha) {
    change.has_ha_settings = true;
    change.new_files.options.bytes = with_failover(policy, emitted, change, *place_under_ha);
  }
  FileSet files = {{manager.opensm_conf, change.new_files.options.bytes},
                   {rules.name, rules.bytes}};
  if (!policy.partitions.empty()) {
    const opensm::File& partitions = emitted.files.partitions.value();
    require_whole_path(partitions, site.partition_config_file);
    files.push_back({partitions.name, partitions.bytes});
  }
  for (const opensm::File& file : emitted.environments) files.push_back({file.name, file.bytes});
  set_new_files(change, std::move(files));
  const opensm::PathModel paths(change.new_intent.config, before.fabric, master_of(before));
  if (const auto& problem = paths.rejection()) {
    throw Error(emitted.origin_of(problem->where),
                fmt::format("the OpenSM on {} would discard the policy file: {}", manager.name,
                            problem->cause),
                problem->remedy);
  }
  return emitted;
}

// A standby's findings mostly repeat the master's, so only those that stop the rollout are kept.
void add_lint(Report lint, const Change& change, Plan& plan) {
  const bool is_master = &change == &plan.master();
  for (Finding& finding : lint.findings) {
    // OpenSM may hang on reading that file, and no rollback would then reach it.
    const bool hangs = finding.rule == rules::qos_enhanced_file.name;
    const bool stops_it = hangs || finding.rule == rules::partition_table_full.name;
    if (finding.severity == Severity::info || !(is_master || stops_it)) continue;
    Caution& caution = plan.cautions.emplace_back(Caution{std::move(finding)});
    if (stops_it) refuse_for(caution, conf_of(change));
  }
}

}  // namespace

Report apply(const qos::Policy& policy, const RolloutOptions& options, const Controls& controls) {
  Site site = find_site(options, controls);
  const os::Descriptor lock =
      options.confirmed ? lock_folder(site.managers.front().folder()) : os::Descriptor();
  std::vector<std::size_t> places;
  if (policy.failover && site.managers.size() > 1) {
    places = places_under_ha(*policy.failover, site.managers);
  }
  Plan plan = start_plan(std::move(site), controls);
  plan.policy = policy.file;
  for (std::size_t i = 0; i < plan.changes.size(); ++i) {
    qos::Emitted emitted =
        merge_policy(policy, plan.before, plan.changes[i],
                     places.empty() ? std::nullopt : std::optional(places[i]), options.accepted);
    if (i == 0) plan.bindings = qos::bindings_to_store(policy, emitted);
    add_lint(qos::lint(qos::subject_of(policy, std::move(emitted))), plan.changes[i], plan);
  }
  complete_plan(plan, options, controls);
  Report report = conclude(plan, options, controls).report;
  report.policy = {policy.file, policy.text};
  if (policy.failover && places.empty()) {
    report.not_checked.push_back(
        {"the policy's 'ha' settings", "they are installed only when --standby is given"});
  }
  return report;
}

}  // namespace ibwarden::rollout
