#include "ibwarden/qos/members.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/tenants/words.hpp"
#include "ibwarden/text/strings.hpp"
#include "partitions/roll.hpp"

namespace ibwarden::qos {
namespace {

constexpr std::size_t kMostMemberProblems = 20;
// Made-up GUIDs start here. Their OUI is all ones, which no real device has.
constexpr std::uint64_t kFirstStandIn = 0xffff'ff00'0000'0000;

std::vector<Binding> all_named(const Roll& roll) {
  std::vector<Binding> ports = roll.bound;
  std::ranges::copy(roll.doubtful, std::back_inserter(ports));
  return ports;
}

std::string host_in(const Binding& binding) {
  return text::lower(binding.name.substr(0, binding.name.find(' ')));
}

class MemberFinder {
 public:
  MemberFinder(const Policy& policy, const Fabric* fabric, const std::vector<Guid>& accepted,
               std::string_view replaced)
      : policy_(policy),
        fabric_(fabric),
        known_(policy.bindings.ports.empty() ? bindings_in(replaced, fabric) : policy.bindings),
        roll_(call_roll(known_, policy.partitions.empty() ? nullptr : fabric, accepted)),
        names_(all_named(roll_)) {}

  FoundMembers finish() && {
    for (const PartitionSpec& partition : policy_.partitions) add_partition(partition);
    for (const Guid guid : roll_.unknown_guids) {
      add_problem(
          {}, fmt::format("--accept {} is not an adapter with a host's name on the fabric", guid),
          "give a GUID from a partition.unaccepted finding, and use a snapshot or fabric that has "
          "this adapter");
    }
    std::erase_if(roll_.claimants, [&](const Claimant& one) {
      return !hosts_named_.contains(host_key(one.claim.name));
    });
    for (const Binding& binding : known_.ports) hosts_named_.erase(host_key(binding.name));
    members_.trusts_names = !hosts_named_.empty();
    members_.bindings = {policy_.bindings.file, std::move(roll_.bound)};
    members_.claimants = std::move(roll_.claimants);
    if (known_.ports != policy_.bindings.ports) {
      roll_.news.insert(
          roll_.news.begin(),
          "The policy had no bindings, so those in the partitions.conf that is replaced were kept");
    }
    if (policy_.names_hosts()) members_.news = std::move(roll_.news);
    return std::move(members_);
  }

 private:
  void add_problem(const FilePlace& where, std::string cause, std::string remedy) {
    if (members_.problems.size() == kMostMemberProblems) return;
    members_.problems.push_back({where, std::move(cause), std::move(remedy)});
  }

  void add_partition(const PartitionSpec& partition) {
    const std::set<Guid> full = ports_of(partition.full);
    PartitionPorts& ports = members_.ports.emplace_back(PartitionPorts{{full.begin(), full.end()}});
    std::ranges::set_difference(ports_of(partition.limited), full,
                                std::back_inserter(ports.limited));
    if (!partition.index0) return;
    std::vector<Guid> all = ports.full;
    std::ranges::copy(ports.limited, std::back_inserter(all));
    for (const Guid guid : all) {
      const auto [first, is_new] = firsts_.emplace(guid, partition.name);
      if (is_new) continue;
      return add_problem(
          partition.place,
          fmt::format("the port {} is also in '{}', and only one partition can be at its index 0",
                      guid, first->second),
          "remove 'index0' from one of them");
    }
  }

  std::set<Guid> ports_of(const MemberList& list) {
    std::set<Guid> ports;
    for (const auto& [guid, place] : list.guids) {
      refuse_node_guid(guid, place);
      ports.insert(guid);
    }
    for (const auto& [name, place] : list.groups) {
      if (names_.find(name).empty()) continue;
      add_problem(place, fmt::format("'{}' is ambiguous: it is both a port group and a host", name),
                  "rename the port group");
    }
    std::map<std::pair<std::size_t, std::size_t>, std::vector<std::string>> unknown;  // by place
    for (const Placed<std::string>& host : list.hosts) {
      if (!add_host(host, ports))
        unknown[{host.place.line, host.place.column}].push_back(host.value);
    }
    for (const auto& [place, names] : unknown) {
      refuse_unknown_hosts(names, {policy_.file, place.first, place.second});
    }
    return ports;
  }

  // Returns false if the host is neither bound nor on the fabric.
  bool add_host(const Placed<std::string>& host, std::set<Guid>& ports) {
    hosts_named_.insert(host_key(host.value));
    const std::vector<const Binding*> found = names_.find(host.value);
    refuse_ambiguity(host, found);
    for (const Binding* binding : found) ports.insert(binding->guid);
    if (!found.empty()) return true;
    if (fabric_ != nullptr) return false;
    if (!members_.first_unbound) members_.first_unbound = host;
    const auto [made, is_new] =
        stand_ins_.emplace(text::lower(host.value), Guid{kFirstStandIn + stand_ins_.size()});
    if (is_new) members_.stand_ins.push_back({.name = host.value, .guid = made->second});
    ports.insert(made->second);
    return true;
  }

  void refuse_ambiguity(const Placed<std::string>& host, const std::vector<const Binding*>& found) {
    std::map<std::pair<std::string, PortNumber>, const Binding*> slots;
    for (const Binding* one : found) {
      const auto [first, is_new] = slots.emplace(std::pair(name_key(one->name), one->port), one);
      if (is_new && host_in(*one) == host_in(*found.front())) continue;
      const Binding& other = is_new ? *found.front() : *first->second;
      return add_problem(
          host.place,
          fmt::format("'{}' is ambiguous: it fits both '{}' ({}) and '{}' ({})", host.value,
                      other.name, other.guid, one->name, one->guid),
          "give each adapter a description of its own, or write the whole name or the port GUIDs");
    }
  }

  void refuse_unknown_hosts(const std::vector<std::string>& names, const FilePlace& where) {
    const auto claimant =
        std::ranges::find(roll_.claimants, host_key(names.front()),
                          [](const Claimant& one) { return host_key(one.claim.name); });
    if (claimant != roll_.claimants.end()) {
      return add_problem(
          where,
          fmt::format(
              "'{}' is not bound to a GUID; the adapter {} has that name in its description, but "
              "it {}",
              names.front(), claimant->claim.guid,
              claimant->bound_as.empty() ? "is new" : "is bound as '" + claimant->bound_as + "'"),
          fmt::format("if the adapter really belongs to that host, give --accept {} to 'qos emit' "
                      "or 'qos apply'",
                      claimant->claim.guid));
    }
    add_problem(
        where,
        fmt::format("{} {} unknown: not on the fabric, and never bound",
                    tenants::shortened(as_host_list(names)), names.size() == 1 ? "is" : "are"),
        "correct the name, bring the host up once, or give its port GUIDs; 'ibwarden discover "
        "--list hosts' shows the names");
  }

  // OpenSM silently ignores a node GUID where it expects a port GUID.
  void refuse_node_guid(Guid guid, const FilePlace& place) {
    const auto id = fabric_ != nullptr ? fabric_->find(guid) : std::nullopt;
    if (!id) return;
    const Node& node = fabric_->node(*id);
    std::vector<std::string> own;
    for (const Port& port : node.ports) {
      if (port.guid == guid) return;
      if (port.guid != Guid{}) own.push_back(to_string(port.guid));
    }
    if (own.empty()) return;
    add_problem(
        place, fmt::format("{} is the GUID of the node '{}', and not of a port", guid, node.name()),
        "write " + text::listed(own));
  }

  const Policy& policy_;
  const Fabric* fabric_;
  Bindings known_;
  Roll roll_;
  BoundNames names_;
  std::set<std::string> hosts_named_;
  std::map<std::string, Guid> stand_ins_;
  std::map<Guid, std::string> firsts_;  // the partition at each port's index 0
  FoundMembers members_;
};

}  // namespace

FoundMembers find_members(const Policy& policy, const Fabric* fabric,
                          const std::vector<Guid>& accepted, std::string_view replaced) {
  return MemberFinder(policy, fabric, accepted, replaced).finish();
}

void require_members(const FoundMembers& members, bool must_be_real) {
  if (!members.problems.empty()) throw Error(members.problems);
  if (!must_be_real || !members.first_unbound) return;
  throw Error(members.first_unbound->place,
              fmt::format("the host '{}' is unknown: it is not bound to its ports' GUIDs yet",
                          members.first_unbound->value),
              "give --from with a snapshot that has it, as 'ibwarden discover -o FILE' saves");
}

void report_claimants(const FoundMembers& members, Report& report) {
  Places places;
  for (const auto& [claim, bound_as] : members.claimants) {
    const std::string standing =
        bound_as.empty() ? "is new" : fmt::format("is bound as '{}'", bound_as);
    places.emplace_back(PortPlace{.node = claim.name,
                                  .guid = claim.node_guid,
                                  .port = claim.port,
                                  .note = fmt::format("its port GUID {} {}", claim.guid, standing),
                                  .host = claim.name.substr(0, claim.name.find(' '))});
  }
  if (places.empty()) return;
  const Binding& first = members.claimants.front().claim;
  const std::string who = places.size() == 1
                              ? fmt::format("the port {} calls itself '{}'", first.guid, first.name)
                              : fmt::format(
                                    "{} ports use the names of hosts that they are not bound to; "
                                    "for example, {} calls itself '{}'",
                                    places.size(), first.guid, first.name);
  report.add(rules::partition_unaccepted, std::move(places),
             who + ", but a port gets a host's partitions only after its GUID is accepted");
}

}  // namespace ibwarden::qos
