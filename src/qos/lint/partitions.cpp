#include <algorithm>
#include <set>

#include "ibwarden/tenants/reach.hpp"
#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"
#include "lint/population.hpp"

namespace ibwarden::qos {
namespace {

// A policy cannot reach these limits. A site's file that exceeds them would take too long to check.
constexpr std::size_t kMostGrantsJudged = 300'000;
constexpr std::size_t kMostPartitionsJudged = 4096;

void find_partitions_without_full_member(const Subject& subject, const std::vector<Resident>& all,
                                         Report& report) {
  std::set<unsigned> served;
  for (const Resident& one : all) {
    for (const PartitionKey key : one.keys.table) {
      if (is_full_member(key)) served.insert(partition_of(key));
    }
  }
  const tenants::PartitionNames names = opensm::names_of(subject.config.partitions);
  for (const opensm::Partition& partition : subject.config.partitions.all) {
    const bool has_a_full_device =
        std::ranges::any_of(partition.grants, [](const opensm::Grant& grant) {
          return grant.full && grant.who == opensm::Grant::Who::node_type &&
                 grant.node_type != NodeType::adapter;
        });
    if (served.contains(partition.pkey) || has_a_full_device) continue;
    report.add(rules::partition_no_full_member, {subject.origin_of(partition.where)},
               fmt::format("{} has no full member, so no two of its ports can talk",
                           names.of(partition.pkey)));
  }
}

void find_full_tables(const Subject& subject, const opensm::KeyTables& tables,
                      const std::vector<Resident>& all, Report& report) {
  const Snapshot* snapshot = subject.target.snapshot;
  std::size_t most = 0;
  bool knows_capacities = snapshot != nullptr;
  ByCause<std::string, Places> by_cause;
  const auto compare = [&](PortRef port, std::size_t keys, const char* what, const char* effect) {
    const unsigned capacity = snapshot->fabric.node(port.node).partition_capacity_of(port.port);
    if (capacity == 0 || keys <= capacity) return;
    by_cause[fmt::format(
                 "{} would get more keys than the {} that their P_Key tables hold, so OpenSM {}",
                 what, capacity, effect)]
        .emplace_back(place_of(snapshot->fabric, port, text::counted(keys, "key")));
  };
  for (const Resident& one : all) {
    most = std::max(most, one.keys.entries);
    if (!one.port || snapshot == nullptr) continue;
    knows_capacities =
        knows_capacities && snapshot->fabric.node(one.port->node).partition_capacity != 0;
    compare(*one.port, one.keys.entries, "adapters' ports", "leaves some partitions out");
    const PortRef peer = snapshot->fabric.port(*one.port).peer.value();
    if (!snapshot->fabric.node(peer.node).is_switch() ||
        subject.config.options.part_enforce.value == Enforcement::off)
      continue;
    compare(peer, one.keys.table.size(), "switch ports", "turns enforcement off there");
  }
  for (const NodeId id : snapshot != nullptr ? snapshot->fabric.ids() : std::vector<NodeId>()) {
    if (!snapshot->fabric.node(id).is_switch()) continue;
    const PortRef own{id, kManagementPort};
    compare(own, tables.keys_of(opensm::identity_of(snapshot->fabric, own, std::nullopt)).entries,
            "switches' own ports", "leaves some partitions out");
  }
  for (const auto& [cause, places] : by_cause)
    report.add(rules::partition_table_full, places, cause);
  if (knows_capacities || most <= 1) return;
  report.not_checked.push_back(
      {fmt::format("whether ports' tables hold {}", text::counted(most, "key")),
       "this needs --from with a snapshot of the live fabric"});
}

void find_enforcement_off(const Subject& subject, Report& report) {
  const auto& enforcement = subject.config.options.part_enforce;
  if (enforcement.value != Enforcement::both) {
    report.add(rules::partition_unenforced, {subject.origin_of(enforcement.where)},
               enforcement.value == Enforcement::off
                   ? "switches do not enforce the partitions"
                   : fmt::format("switches enforce the partitions only in the direction '{}'",
                                 enforcement.value));
    return;
  }
  const Snapshot* snapshot = subject.target.snapshot;
  if (snapshot == nullptr) return;
  Places places;
  for (const PortRef port :
       tenants::unguarded_ports(*snapshot, tenants::host_ports(snapshot->fabric))) {
    add_cable(places, snapshot->fabric, snapshot->fabric.port(port).peer.value());
  }
  if (places.empty()) return;
  const std::string links = text::counted(places.size() / 2, "host link");
  report.add(
      rules::partition_unenforced, std::move(places),
      fmt::format("in the snapshot, switches do not enforce partitions in both directions at {}",
                  links));
}

void note_unknown_ports(const Subject& subject, const std::vector<Resident>& all, Report& report) {
  if (subject.emitted && subject.emitted->members.first_unbound) {
    report.not_checked.push_back({"whether the partitions' hosts exist", "this needs --from"});
  }
  if (subject.target.snapshot == nullptr) return;
  Residents absent;
  for (const Resident& one : all) {
    if (!one.port && !one.is_made_up) absent.push_back(&one);
  }
  if (absent.empty()) return;
  report.not_checked.push_back(
      {"the ports of " + hosts_of(absent),
       "they are not on the fabric now, and will get their partitions when they come up"});
}

}  // namespace

void lint_partitions(const Subject& subject, Report& report) {
  const opensm::Partitions& partitions = subject.config.partitions;
  if (!partitions.from_a_file || (subject.policy && subject.policy->partitions.empty())) return;
  if (subject.emitted) report_claimants(subject.emitted->members, report);
  if (partitions.all.size() > 1) find_enforcement_off(subject, report);
  std::size_t grants = 0;
  for (const opensm::Partition& partition : partitions.all) grants += partition.grants.size();
  if (grants > kMostGrantsJudged || partitions.all.size() > kMostPartitionsJudged) {
    return report.not_checked.push_back(
        {"who can talk in the partitions", fmt::format("there are over {} partitions or {} members",
                                                       kMostPartitionsJudged, kMostGrantsJudged)});
  }
  const opensm::KeyTables tables(partitions);
  const std::vector<Resident> all = population_of(subject, tables);
  lint_tenants_apart(subject, all, report);
  lint_managers_and_storage(subject, tables, all, report);
  lint_broadcast_groups(subject, all, report);
  find_partitions_without_full_member(subject, all, report);
  find_full_tables(subject, tables, all, report);
  note_unknown_ports(subject, all, report);
}

}  // namespace ibwarden::qos
