#include "lint/population.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"
#include "partitions/roll.hpp"

namespace ibwarden::qos {
namespace {

void add_those_seen(const Snapshot& snapshot, std::vector<Resident>& all) {
  const auto master = master_of(snapshot);
  for (const PortRef port : tenants::host_ports(snapshot.fabric)) {
    const Port& own = snapshot.fabric.port(port);
    const std::string host = own_host_of(snapshot.fabric.node(port.node));
    all.push_back(
        {.identity = opensm::identity_of(snapshot.fabric, port, master),
         .host = host.empty() ? to_string(own.guid) : host,
         .port = port,
         .is_a_manager = port == master || (own.settings && own.settings->has(Capability::is_sm))});
  }
}

void add_those_named(const Subject& subject, const opensm::KeyTables& tables,
                     std::vector<Resident>& all) {
  std::map<Guid, std::string> names;
  if (subject.emitted) {
    const FoundMembers& members = subject.emitted->members;
    for (const auto* bindings : {&members.bindings.ports, &members.stand_ins}) {
      for (const Binding& one : *bindings) names[one.guid] = one.name.substr(0, one.name.find(' '));
    }
  }
  std::set<Guid> seen;
  if (const Snapshot* snapshot = subject.target.snapshot) {
    for (const Node& node : snapshot->fabric.nodes()) {
      for (const Port& port : node.ports) seen.insert(port.guid);
    }
  }
  for (const Guid guid : tables.named_ports()) {
    if (seen.contains(guid)) continue;
    all.push_back(
        {.identity = {guid}, .host = names.contains(guid) ? names[guid] : to_string(guid)});
  }
}

bool is_under_ha(const Subject& subject, const Resident& resident) {
  if (!subject.policy || !subject.policy->failover) return false;
  return std::ranges::any_of(subject.policy->failover->managers, [&](const ManagerSpec& manager) {
    return manager.port ? manager.port == resident.identity.guid
                        : host_key(manager.name) == host_key(resident.host);
  });
}

}  // namespace

std::vector<Resident> population_of(const Subject& subject, const opensm::KeyTables& tables) {
  std::vector<Resident> all;
  const Snapshot* snapshot = subject.target.snapshot;
  if (snapshot != nullptr) add_those_seen(*snapshot, all);
  add_those_named(subject, tables, all);
  if (snapshot == nullptr) all.push_back({.host = "any other host", .is_made_up = true});
  if (std::ranges::none_of(all, [](const Resident& one) { return one.identity.is_manager; })) {
    all.push_back({.identity = {.is_manager = true},
                   .host = "the master",
                   .is_a_manager = true,
                   .is_made_up = true});
  }
  std::set<Guid> tenants;
  std::set<unsigned> open;
  for (const opensm::Partition& partition : subject.config.partitions.all) {
    if (partition.pkey == kDefaultPartition) continue;
    if (const opensm::Grant* anyone = tables.grant_in(partition, {});
        anyone != nullptr && anyone->full)
      open.insert(partition.pkey);
    for (const opensm::Grant& grant : partition.grants) {
      if (grant.who == opensm::Grant::Who::port) tenants.insert(grant.port);
    }
  }
  for (Resident& one : all) {
    one.keys = tables.keys_of(one.identity, subject.config.options.allow_both_pkeys.value);
    one.access = one.own_access = tenants::access_of(one.keys.table);
    std::erase_if(one.own_access.memberships,
                  [&](tenants::Membership each) { return open.contains(partition_of(each.key)); });
    one.is_a_manager = one.is_a_manager || is_under_ha(subject, one);
    one.is_a_tenant = tenants.contains(one.identity.guid);
  }
  return all;
}

std::string hosts_of(const Residents& residents) {
  std::vector<std::string> names;
  std::vector<std::string> others;
  for (const Resident* one : residents) {
    (one->is_made_up || one->host.starts_with("0x") ? others : names).push_back(one->host);
  }
  if (!names.empty()) others.insert(others.begin(), as_host_list(names));
  return tenants::shortened(text::join(others, ","));
}

void add_places(Places& places, const Subject& subject, const Residents& residents) {
  for (const Resident* one : residents) {
    if (one->port) places.emplace_back(place_of(subject.target.snapshot->fabric, *one->port));
  }
}

Places default_partition_place(const Subject& subject) {
  return {subject.origin_of(subject.config.partitions.all.front().where)};
}

}  // namespace ibwarden::qos
