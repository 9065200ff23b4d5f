#include <algorithm>
#include <set>

#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"
#include "lint/population.hpp"
#include "partitions/roll.hpp"
#include "policy/services.hpp"

// Who could talk and should not, and who should and could not.
namespace ibwarden::qos {
namespace {

using tenants::Relation;
using Kinds = std::map<tenants::Access, Residents>;

Kinds kinds_among(const std::vector<Resident>& all,
                  const std::function<bool(const Resident&)>& is_wanted) {
  Kinds kinds;
  for (const Resident& one : all) {
    if (is_wanted(one)) kinds[one.access].push_back(&one);
  }
  return kinds;
}

bool is_full_in_default(const Resident& one) {
  return key_in(one.keys.table, kDefaultPartition) == kDefaultKey;
}

bool talks_to_one_of(const tenants::Access& access, const Kinds& kinds) {
  return std::ranges::any_of(
      kinds, [&](const auto& kind) { return relation_of(access, kind.first) == Relation::talk; });
}

bool meet_only_in_default(const tenants::Access& a, const tenants::Access& b) {
  return relation_of(a, b) == Relation::talk &&
         partitions_with(Relation::talk, a, b) == std::vector<unsigned>{kDefaultPartition};
}

// Goes by what the policy says, and ignores that the emitted file always makes the master a full
// member.
bool policy_makes_full(const Subject& subject, const opensm::KeyTables& tables,
                       const Resident& one) {
  const auto& specs = subject.policy->partitions;
  const auto spec = std::ranges::find(specs, kDefaultPartition, &PartitionSpec::pkey);
  if (spec == specs.end() || std::ranges::count(spec->full.kinds, "SELF") != 0) return true;
  if (one.is_made_up) return !spec->full.empty();
  return tables.grant_in(subject.config.partitions.all.front(), {one.identity.guid})->full;
}

void find_managers_cut_off(const Subject& subject, const opensm::KeyTables& tables,
                           const std::vector<Resident>& all, Report& report) {
  // A manager may use any one of its host's ports.
  std::map<std::string, Residents> by_host;
  for (const Resident& one : all) {
    if (one.is_a_manager && (subject.policy || one.identity.is_manager))
      by_host[one.host].push_back(&one);
  }
  Residents limited;
  for (const auto& [host, ports] : by_host) {
    const auto is_full = [&](const Resident* one) {
      return subject.policy ? policy_makes_full(subject, tables, *one) : is_full_in_default(*one);
    };
    if (std::ranges::none_of(ports, is_full)) std::ranges::copy(ports, std::back_inserter(limited));
  }
  if (limited.empty()) return;
  Places places = default_partition_place(subject);
  add_places(places, subject, limited);
  if (subject.policy) {
    report
        .add(rules::partition_cut_off, std::move(places),
             fmt::format("the policy does not make {} a full member of the default partition, but "
                         "a subnet manager must be one; the emitted file makes up for this only "
                         "while that port is the master",
                         hosts_of(limited)))
        .fix = "list the managers' hosts, or 'self', under the default partition's 'full'";
    return;
  }
  const auto is_named_full = [](const Resident& one) {
    return !one.is_made_up && is_full_in_default(one);
  };
  if (limited.front()->is_made_up && std::ranges::any_of(all, is_named_full)) {
    return report.not_checked.push_back(
        {"whether the master is a full member of the default partition",
         "this needs --from with a snapshot of the live fabric"});
  }
  Finding& finding =
      report.add(rules::partition_cut_off, std::move(places),
                 fmt::format("{} is only a limited member of the default partition, so other "
                             "limited members cannot ask the manager for paths",
                             hosts_of(limited)));
  finding.severity = Severity::error;
  finding.fix = "end the default partition's members with SELF=full";
}

bool is_storage_service(const opensm::MatchRule& rule) {
  return std::ranges::any_of(kKnownServices, [&](const KnownService& service) {
    const std::uint64_t id = kRdmaCmServiceIds + service.port;
    return service.is_storage && std::ranges::count(rule.service_ids, opensm::Range{id, id}) != 0;
  });
}

bool is_storage_word(std::string_view word) {
  constexpr std::array kWords = {"oss", "mds", "mgs", "nsd", "nfs", "stor", "storage", "lustre"};
  return std::ranges::count(kWords, word) != 0;
}

bool sounds_like_storage(std::string_view host) {
  const std::string stem = text::without_digits(host_key(host));
  return std::ranges::any_of(text::split(stem, '-'), is_storage_word);
}

// The targets of storage rules, the servers in storage's partitions, and hosts with names such as
// oss01.
std::set<const Resident*> storage_servers(const Subject& subject,
                                          const std::vector<Resident>& all) {
  opensm::Ranges targets;
  std::set<ServiceLevel> levels;
  if (const opensm::PolicyFile* file = subject.config.policy_in_force()) {
    for (const opensm::MatchRule& rule : file->rules) {
      if (!is_storage_service(rule)) continue;
      if (const auto sl = rule.level.effective_sl(); sl > ServiceLevel{0}) levels.insert(*sl);
      for (const std::size_t group : rule.destinations) {
        std::ranges::copy(file->groups[group].guids, std::back_inserter(targets));
      }
    }
  }
  targets = opensm::merged(targets);
  std::set<PartitionKey> with_clients;
  std::set<PartitionKey> so_named;
  for (const opensm::Partition& partition : subject.config.partitions.all) {
    if (partition.pkey == kDefaultPartition) continue;
    const bool is_so_named = is_storage_word(text::lower(partition.name));
    const bool has_clients = !std::ranges::all_of(partition.grants, &opensm::Grant::full);
    if (is_so_named) so_named.insert(key_of(partition.pkey, true));
    if (has_clients && (is_so_named || levels.contains(partition.written_sl)))
      with_clients.insert(key_of(partition.pkey, true));
  }
  std::set<const Resident*> servers;
  for (const Resident& one : all) {
    const bool has_one_partition = one.keys.table.size() == 2;  // beside the default
    const bool serves = std::ranges::any_of(one.keys.table, [&](PartitionKey key) {
      return with_clients.contains(key) || (has_one_partition && so_named.contains(key));
    });
    const bool is_one = serves || sounds_like_storage(one.host) ||
                        opensm::contains(targets, number(one.identity.guid));
    if (is_one && !one.is_made_up) servers.insert(&one);
  }
  return servers;
}

void find_storage_cut_off(const Subject& subject, const std::vector<Resident>& all,
                          Report& report) {
  const std::set<const Resident*> servers = storage_servers(subject, all);
  const Kinds clients = kinds_among(
      all, [&](const Resident& one) { return !servers.contains(&one) && !one.is_a_manager; });
  const Kinds serving =
      kinds_among(all, [&](const Resident& one) { return servers.contains(&one); });
  Residents lonely;
  for (const auto& [access, ports] : serving) {
    if (!clients.empty() && !talks_to_one_of(access, clients))
      std::ranges::copy(ports, std::back_inserter(lonely));
  }
  Residents unserved;
  Residents left_out;
  for (const auto& [access, ports] : clients) {
    const bool is_served = serving.empty() || talks_to_one_of(access, serving);
    for (const Resident* one : ports) {
      if (one->is_a_tenant && !is_served) unserved.push_back(one);
      if (one->port && one->keys.table.size() == 1 && !is_full_in_default(*one))
        left_out.push_back(one);
    }
  }
  const auto add = [&](const Residents& ports, std::string message) -> Finding& {
    Places places = {subject.origin_of({subject.config.partitions.all.front().where.file})};
    add_places(places, subject, ports);
    return report.add(rules::partition_cut_off, std::move(places), std::move(message));
  };
  if (!lonely.empty()) {
    add(lonely,
        fmt::format("the storage on {} would be cut off from every client", hosts_of(lonely)));
  } else if (!unserved.empty()) {
    Finding& finding =
        add(unserved, hosts_of(unserved) + " would reach none of the storage servers");
    finding.severity = Severity::info;
    finding.fix = "if they need storage, make them limited members of its partition";
  }
  if (left_out.empty()) return;
  Finding& finding = add(left_out, hosts_of(left_out) +
                                       " would be in no partition of their own, and could reach "
                                       "only the full members of the default partition");
  finding.severity = Severity::info;
  finding.fix = "unless they are spare hosts, list them in a partition";
}

}  // namespace

void lint_tenants_apart(const Subject& subject, const std::vector<Resident>& all, Report& report) {
  Kinds tenants;
  for (const Resident& one : all) {
    if (one.is_a_tenant) tenants[one.own_access].push_back(&one);
  }
  Residents open;
  const Residents* first = nullptr;
  const Residents* example = nullptr;
  for (const auto& [access, ports] : tenants) {
    if (!is_full_in_default(*ports.front())) continue;
    const auto met = std::ranges::find_if(tenants, [&, &own = access](const auto& other) {
      return other.first != own && meet_only_in_default(own, other.first);
    });
    const bool meet_each_other = ports.size() > 1 && meet_only_in_default(access, access);
    if (met == tenants.end() && !meet_each_other) continue;
    if (open.empty()) example = met != tenants.end() ? &met->second : &ports;
    if (open.empty()) first = &ports;
    std::ranges::copy(ports, std::back_inserter(open));
  }
  if (open.empty()) return;
  Places places = default_partition_place(subject);
  add_places(places, subject, open);
  Finding& finding = report.add(
      rules::partition_tenants_meet, std::move(places),
      fmt::format("tenants can talk to each other in the default partition, of which {} {}: for "
                  "example, {} can talk to {} there",
                  hosts_of(open), open.size() == 1 ? "is a full member" : "are full members",
                  hosts_of(*first), hosts_of(*example)));
  // Managers have to be full members.
  if (std::ranges::all_of(open, &Resident::is_a_manager)) finding.severity = Severity::info;
}

void lint_managers_and_storage(const Subject& subject, const opensm::KeyTables& tables,
                               const std::vector<Resident>& all, Report& report) {
  find_managers_cut_off(subject, tables, all, report);
  find_storage_cut_off(subject, all, report);
}

}  // namespace ibwarden::qos
