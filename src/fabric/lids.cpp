#include "ibwarden/fabric/lids.hpp"

#include <algorithm>

namespace ibwarden {

bool is_further_plane(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  const Port& own = node.port(port.port);
  return !node.is_switch() && own.guid != Guid{} &&
         std::any_of(node.ports.data(), &own, [&](const Port& earlier) {
           return earlier.guid == own.guid && earlier.lid == own.lid;
         });
}

std::vector<SharedLid> shared_lids(const Fabric& fabric) {
  std::vector<std::pair<Lid, PortRef>> holders;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef ref : fabric.ports_of(id)) {
      const Lid lid = fabric.port(ref).lid;
      if (is_unicast(lid) && !is_further_plane(fabric, ref)) holders.emplace_back(lid, ref);
    }
  }
  std::ranges::sort(holders);
  std::vector<SharedLid> shared;
  for (std::size_t first = 0, next = 0; first < holders.size(); first = next) {
    SharedLid group;
    unsigned end = 0;
    for (; next < holders.size() && (next == first || number(holders[next].first) < end); ++next) {
      const auto [lid, ref] = holders[next];
      end = std::max(end, number(lid) + (1U << fabric.port(ref).lmc));
      if (next == first + 1) group.lid = lid;
      group.ports.push_back(ref);
    }
    if (group.ports.size() > 1) shared.push_back(std::move(group));
  }
  return shared;
}

}  // namespace ibwarden
