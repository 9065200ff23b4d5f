#include "untested_ways.hpp"

#include <algorithm>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/tenants/access.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::fleet {
namespace {

// The partitions that at least two members belong to.
std::vector<unsigned> partitions_in_use(const Field& field) {
  std::map<unsigned, std::size_t> members;
  for (const rounds::Member& member : field.map.members()) {
    const PartitionTable* keys = key_table_at(*field.site.snapshot, field.map.ref(member.port));
    for (const PartitionKey key :
         keys != nullptr ? memberships_of(*keys) : std::vector{kDefaultKey})
      ++members[partition_of(key)];
  }
  std::vector<unsigned> shared;
  for (const auto& [partition, count] : members) {
    if (count > 1) shared.push_back(partition);
  }
  return shared;
}

std::vector<PortRef> filters_on_the_ways(const Field& field) {
  const Snapshot& snapshot = *field.site.snapshot;
  std::vector<PortRef> filters = tenants::filters_between_switches(snapshot.fabric);
  const std::vector<unsigned> partitions = partitions_in_use(field);
  std::erase_if(filters, [&](PortRef port) {
    const PartitionTable* keys = key_table_at(snapshot, port);
    return keys != nullptr && std::ranges::all_of(partitions, [&](unsigned one) {
             return key_in(*keys, one).has_value();
           });
  });
  if (filters.empty()) return filters;
  const std::vector<bool> is_used = field.detours->ports_in_use();
  std::set<PortRef> ends;
  for (PortId port = 0; port < is_used.size(); ++port) {
    if (is_used[port]) ends.insert({field.map.ref(port), field.map.ref(rounds::peer_of(port))});
  }
  std::erase_if(filters, [&](PortRef port) { return !ends.contains(port); });
  return filters;
}

}  // namespace

std::vector<NotChecked> doubts_about_untested_ways(const Field& field) {
  std::vector<NotChecked> doubts;
  if (!field.detours) return doubts;
  const Snapshot& snapshot = *field.site.snapshot;
  if (const std::set<NodeId> dead =
          snapshot.forwarding ? field.detours->dead_ends() : std::set<NodeId>();
      !dead.empty()) {
    doubts.push_back(
        {"the paths through " + text::counted(dead.size(), "switch"),
         fmt::format("adaptive routing may choose {}, whose forwarding table is not known to have "
                     "a route to each of these hosts; run 'ibwarden audit --routes'",
                     snapshot.fabric.node(*dead.begin()).name())});
  }
  if (const std::vector<PortRef> filters = filters_on_the_ways(field); !filters.empty()) {
    doubts.push_back({"the paths through " + text::counted(filters.size(), "port"),
                      fmt::format("adaptive routing may choose {}, which enforces partitions and "
                                  "is not known to admit these hosts' partitions",
                                  port_name(snapshot.fabric, filters.front()))});
  }
  return doubts;
}

}  // namespace ibwarden::fleet
