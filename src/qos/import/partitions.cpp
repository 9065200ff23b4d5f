#include <algorithm>
#include <set>

#include "ibwarden/qos/opensm/key_tables.hpp"
#include "ibwarden/qos/policy.hpp"
#include "ibwarden/tenants/access.hpp"
#include "ibwarden/text/strings.hpp"
#include "import/rules.hpp"
#include "partitions/roll.hpp"

namespace ibwarden::qos {
namespace {

using opensm::Grant;

// The grants of a partition that no later one overrides, in a policy's words.
struct EffectiveMembers {
  std::array<std::vector<std::string>, 2> kinds;  // the limited, then the full, as is the next
  std::array<std::vector<Guid>, 2> guids;
  std::vector<const Grant*> grants;
};

EffectiveMembers effective_members(const opensm::KeyTables& tables,
                                   const opensm::Partition& partition) {
  EffectiveMembers members;
  const auto add_kind = [&](const Grant* grant, const char* word) {
    if (grant == nullptr) return;
    members.kinds.at(grant->full ? 1 : 0).emplace_back(word);
    members.grants.push_back(grant);
  };
  const Grant* hosts = tables.grant_in(partition, {});
  const Grant* switches = tables.grant_in(partition, {.type = NodeType::switch_});
  const Grant* routers = tables.grant_in(partition, {.type = NodeType::router});
  const bool is_default = partition.pkey == kDefaultPartition;
  if (is_default && hosts->full == switches->full && hosts->full == routers->full) {
    add_kind(hosts, "all");
  } else {
    add_kind(hosts, is_default ? "all_cas" : "all");
    add_kind(switches, "all_switches");
    add_kind(routers, "all_routers");
  }
  const Grant* manager = tables.grant_in(partition, {.is_manager = true});
  if (manager != hosts) add_kind(manager, "self");
  for (const Grant& grant : partition.grants) {
    if (grant.who != Grant::Who::port || tables.grant_in(partition, {grant.port}) != &grant)
      continue;
    members.guids.at(grant.full ? 1 : 0).push_back(grant.port);
    members.grants.push_back(&grant);
  }
  return members;
}

class PartitionImporter {
 public:
  PartitionImporter(const opensm::Config& config, const Fabric* fabric, Imported& result)
      : config_(config), tables_(config.partitions), result_(result) {
    if (fabric == nullptr) return;
    port_names_.emplace(*fabric);
    std::set<Guid> bindable;
    for (const Binding& binding : call_roll({}, fabric, {}).bound) {
      const bool is_one_word = binding.name.find_first_of(",[]*?\\:/") == std::string::npos;
      if (is_one_word) bindable.insert(binding.guid);
    }
    for (const PortRef port : tenants::host_ports(*fabric)) {
      if (bindable.contains(fabric->port(port).guid)) ports_.emplace(fabric->port(port).guid, port);
    }
  }

  std::string yaml_of(const opensm::Partition& partition) {
    const EffectiveMembers members = effective_members(tables_, partition);
    const bool is_default = partition.pkey == kDefaultPartition;
    std::string yaml = fmt::format("  - name: {}\n", yaml_string(name_for(partition)));
    if (!is_default) yaml += fmt::format("    pkey: {:#06x}\n", partition.pkey);
    for (const std::size_t full : {1, 0}) {
      const std::vector<std::string> items =
          items_of(members.kinds.at(full), members.guids.at(full));
      if (items.empty()) continue;
      yaml += fmt::format("    {}: [{}]\n", full != 0 ? "full" : "limited",
                          text::join(items, items.size() > 4 ? ",\n      " : ", "));
    }
    yaml += fmt::format("    ipoib: {}\n", ipoib_of(partition));
    if (partition.written_sl != ServiceLevel{0}) {
      yaml += fmt::format("    multicast_sl: {}\n", number(partition.written_sl));
    }
    const auto is_first = [](const Grant* grant) { return grant->first != 0; };
    if (std::ranges::all_of(members.grants, is_first)) {
      yaml += "    index0: true\n";
    } else if (!is_default && std::ranges::any_of(members.grants, is_first)) {
      lose(partition, "indx0 for only some members");
    }
    note_losses(partition, members);
    return yaml;
  }

 private:
  void lose(const opensm::Partition& partition, const std::string& what) {
    result_.losses.push_back(
        fmt::format("{}: the partition '{}' has a setting that a policy cannot express: {}",
                    to_string(partition.where), partition.name, what));
  }

  void note_losses(const opensm::Partition& partition, const EffectiveMembers& members) {
    if (!partition.extras.empty())
      lose(partition, text::listed({partition.extras.begin(), partition.extras.end()}));
    if (config_.options.allow_both_pkeys.value &&
        std::ranges::any_of(members.grants, &Grant::both)) {
      lose(partition, "the membership 'both', which becomes full");
    }
    if (partition.broadcast && config_.options.qos.value &&
        partition.broadcast->sl != partition.written_sl) {
      lose(partition, "a broadcast group whose SL differs from the partition's SL");
    }
    if (partition.pkey == kDefaultPartition &&
        !tables_.grant_in(partition, {.is_manager = true})->full) {
      result_.notes.emplace_back(
          "the emitted partitions.conf ends the default partition with SELF=full");
    }
  }

  std::string name_for(const opensm::Partition& partition) {
    if (partition.pkey == kDefaultPartition) return "default";
    std::string name = partition.name;
    if (!is_partition_name(name) || !slugs_.insert(slug_of(name)).second) {
      name = fmt::format("p{:04x}", partition.pkey);
      while (!slugs_.insert(name).second) name += "_";
      const bool has_a_name = partition.name != fmt::format("{:04x}", partition.pkey);
      if (has_a_name)
        result_.notes.push_back(
            fmt::format("the partition '{}' is now called {}", partition.name, name));
    }
    return name;
  }

  static std::string ipoib_of(const opensm::Partition& partition) {
    std::vector<std::string> terms;
    if (const auto& group = partition.broadcast) {
      const std::string rate = path_rate_words(gigabits_of_rate_code(group->rate));
      if (group->mtu != 2048) terms.push_back(fmt::format("mtu: {}", group->mtu));
      if (group->rate != 3)
        terms.push_back(fmt::format("rate: {}Gbit", rate.substr(0, rate.find(' '))));
    }
    return terms.empty() ? fmt::format("{}", partition.ipoib) : "{" + text::join(terms, ", ") + "}";
  }

  std::vector<std::string> items_of(std::vector<std::string> items,
                                    const std::vector<Guid>& guids) const {
    std::vector<PortRef> named;
    for (const Guid guid : guids) {
      const auto port = ports_.find(guid);
      if (port != ports_.end()) {
        named.push_back(port->second);
      } else {
        items.push_back(to_string(guid));
      }
    }
    // One item of a host list may have 4,096 bytes.
    constexpr std::size_t kPortsInAList = 256;
    std::ranges::sort(named);
    std::vector<std::string> lists;
    for (std::span<const PortRef> rest = named; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), kPortsInAList);
      lists.push_back(yaml_string(port_names_.value().of(rest.first(count))));
      rest = rest.subspan(count);
    }
    items.insert(items.begin(), lists.begin(), lists.end());
    return items;
  }

  const opensm::Config& config_;
  opensm::KeyTables tables_;
  Imported& result_;
  std::optional<tenants::PortNames> port_names_;
  std::map<Guid, PortRef> ports_;  // whose names could be bound
  std::set<std::string> slugs_ = {"default"};
};

}  // namespace

std::string import_partitions(const opensm::Config& config, const Fabric* fabric,
                              Imported& result) {
  if (const auto& problem = config.partitions.rejection) {
    result.notes.push_back("OpenSM discards the partition file, so it is left out: " +
                           to_string(*problem));
  }
  if (!config.partitions.from_a_file) return "";
  PartitionImporter importer(config, fabric, result);
  std::string yaml = "partitions:\n";
  for (const opensm::Partition& partition : config.partitions.all)
    yaml += importer.yaml_of(partition);
  return yaml;
}

}  // namespace ibwarden::qos
