#include "cautions.hpp"
#include "ibwarden/qos/membership_changes.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/tenants/rules.hpp"

namespace ibwarden::rollout {
namespace {

FilePlace partition_file_of(const Change& change) {
  return {change.manager.host.shown(change.new_intent.config.options.partition_config_file.value)};
}

// Any reload makes OpenSM read partitions.conf, whether or not the rollout writes it.
void warn_of_masters_file(Plan& plan) {
  const Change& master = plan.master();
  const qos::opensm::Partitions& next = master.new_intent.config.partitions;
  if (master.sets_partitions() && !next.rejection) return;
  const auto changes = qos::membership_changes(next, next, plan.before, qos::ChangeFrom::ports);
  if (changes.empty()) return;
  const FilePlace file = partition_file_of(master);
  const std::string effect = qos::effect_of(next, changes, plan.before.fabric);
  if (next.from_a_file) {
    Finding& finding = add_caution(plan.cautions, rules::partition_drift, {file},
                                   "the reload will also apply the site's partitions.conf, which "
                                   "differs from what the ports have now: " +
                                       effect)
                           .finding;
    finding.severity = Severity::warning;
    finding.fix = "check that these changes to the partitions are intended";
    return;
  }
  Caution& caution =
      add_caution(plan.cautions, rules::qos_partitions_rejected, {file},
                  "a reload would let all hosts talk, because of the partition file: " + effect);
  caution.finding.fix =
      "correct or restore that file first; OpenSM also reads it at its next heavy sweep";
  refuse_for(caution, next.rejection ? next.rejection->where : file);
}

void warn_of_standbys_file(Plan& plan, const Change& standby) {
  const qos::opensm::Config& masters = plan.master().new_intent.config;
  const qos::opensm::Config& own = standby.new_intent.config;
  const auto changes = qos::membership_changes(masters.partitions, own.partitions, plan.before,
                                               qos::ChangeFrom::files);
  std::string cause;
  if (!changes.empty()) {
    cause = qos::effect_of(own.partitions, changes, plan.before.fabric);
  } else if (own.options.part_enforce.value != masters.options.part_enforce.value) {
    cause = fmt::format("its part_enforce is '{}'", own.options.part_enforce.value);
  } else {
    return;
  }
  add_caution(plan.cautions, rules::qos_standby_files, {partition_file_of(standby)},
              fmt::format("the standby on {} would set other partitions if it took over: {}",
                          standby.manager.name, cause))
      .finding.fix = "put the partitions in the policy, or make the files the same";
}

}  // namespace

void warn_of_partitions(Plan& plan) {
  warn_of_masters_file(plan);
  for (const Change& change : plan.changes) {
    if (&change != &plan.master()) warn_of_standbys_file(plan, change);
  }
}

}  // namespace ibwarden::rollout
