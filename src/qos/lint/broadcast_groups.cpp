#include <algorithm>

#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"
#include "lint/population.hpp"

namespace ibwarden::qos {
namespace {

const PartitionSpec* spec_of(const Subject& subject, unsigned pkey) {
  if (!subject.policy) return nullptr;
  const auto found = std::ranges::find(subject.policy->partitions, pkey, &PartitionSpec::pkey);
  return found == subject.policy->partitions.end() ? nullptr : &*found;
}

// The partitions that have IPoIB today. With nothing else to go by, that is the default one.
std::set<unsigned> partitions_with_ipoib(const Subject& subject) {
  std::set<unsigned> pkeys;
  const Snapshot* snapshot = subject.target.snapshot;
  if (snapshot != nullptr && snapshot->broadcast_groups) {
    for (const BroadcastGroup& group : *snapshot->broadcast_groups) {
      if (group.sl) pkeys.insert(group.pkey);
    }
  }
  if (!subject.emitted) return pkeys;
  for (const opensm::Partition& partition : subject.emitted->replaced_partitions.all) {
    if (partition.ipoib) pkeys.insert(partition.pkey);
  }
  return pkeys;
}

void find_vanishing_groups(const Subject& subject, Report& report) {
  const opensm::Partitions& partitions = subject.config.partitions;
  const tenants::PartitionNames names = opensm::names_of(partitions);
  const std::set<unsigned> today = partitions_with_ipoib(subject);
  for (const unsigned pkey : today) {
    const opensm::Partition* partition = partitions.find(static_cast<std::uint16_t>(pkey));
    const PartitionSpec* spec = spec_of(subject, pkey);
    if ((partition != nullptr && partition->ipoib) || (spec != nullptr && spec->ipoib)) continue;
    report.add(rules::partition_ipoib,
               partition != nullptr ? Places{subject.origin_of(partition->where)}
                                    : default_partition_place(subject),
               fmt::format("the IPoIB broadcast group of {} would vanish, at the latest when "
                           "OpenSM restarts, and IPoIB would stop there",
                           names.of(pkey)));
  }
  if (subject.policy || partitions.all.front().ipoib || today.contains(kDefaultPartition)) return;
  Finding& finding = report.add(rules::partition_ipoib, default_partition_place(subject),
                                "the default partition has no ipoib flag, so it has no broadcast "
                                "group, and IPoIB does not work there");
  finding.fix = "if hosts use ib0, add the flag, as in 'Default=0x7fff, ipoib:'";
  if (std::ranges::any_of(partitions.all, &opensm::Partition::ipoib))
    finding.severity = Severity::info;
}

void find_settings_lost(const Subject& subject, Report& report) {
  if (!subject.emitted) return;
  for (const opensm::Partition& partition : subject.emitted->replaced_partitions.all) {
    if (partition.extras.empty()) continue;
    report
        .add(rules::partition_ipoib, {partition.where},
             fmt::format("the site's partition '{}' has multicast settings that a policy cannot "
                         "hold, and would lose them: {}",
                         partition.name,
                         text::listed({partition.extras.begin(), partition.extras.end()})))
        .fix = "if they are needed, leave 'partitions' out of the policy";
  }
}

void find_ports_too_small(const Subject& subject, const std::vector<Resident>& all,
                          Report& report) {
  const Snapshot* snapshot = subject.target.snapshot;
  if (snapshot == nullptr) return;
  std::map<const opensm::Partition*, Residents> shut_out;
  std::map<unsigned, const opensm::Partition*> with_group;
  for (const opensm::Partition& partition : subject.config.partitions.all) {
    if (partition.broadcast) with_group[partition.pkey] = &partition;
  }
  for (const Resident& one : all) {
    if (!one.port) continue;
    const auto& settings = snapshot->fabric.port(*one.port).settings;
    const LinkRate rate = snapshot->fabric.link_at(*one.port).rate;
    for (const PartitionKey key : one.keys.table) {
      const auto found = with_group.find(partition_of(key));
      if (found == with_group.end()) continue;
      const BroadcastGroup& group = found->second->broadcast.value();
      // FDR's 56 Gb/s are 54.5 after its line coding.
      const bool is_slower =
          rate.known() && rate.bits_per_second() < 0.95e9 * gigabits_of_rate_code(group.rate);
      if (is_slower || (settings && settings->mtu_capability < group.mtu))
        shut_out[found->second].push_back(&one);
    }
  }
  for (const auto& [partition, ports] : shut_out) {
    Places places = {subject.origin_of(partition->where)};
    add_places(places, subject, ports);
    const BroadcastGroup& group = partition->broadcast.value();
    report
        .add(rules::partition_ipoib, std::move(places),
             fmt::format("{} cannot join the broadcast group of '{}', which has an MTU of {} and a "
                         "rate of {}",
                         hosts_of(ports), partition->name, group.mtu,
                         path_rate_words(gigabits_of_rate_code(group.rate))))
        .fix = "lower the group's MTU or rate, or repair those links";
  }
}

}  // namespace

void lint_broadcast_groups(const Subject& subject, const std::vector<Resident>& all,
                           Report& report) {
  find_vanishing_groups(subject, report);
  find_settings_lost(subject, report);
  find_ports_too_small(subject, all, report);
}

}  // namespace ibwarden::qos
