#include "roster.hpp"

#include <map>

#include "ibwarden/fabric/names.hpp"

namespace ibwarden::fleet {

Roster::Roster(const Field& field, verify::Rig& rig)
    : field_(field), rig_(rig), places_(field.site.places.begin(), field.site.places.end()) {
  if (field.site.snapshot != nullptr) find_in_snapshot(field.site);
}

void Roster::find_in_snapshot(const Site& site) {
  std::map<std::pair<Guid, unsigned>, std::size_t> opened;
  for (std::size_t i = 0; i < rig_.adapters().size(); ++i) {
    opened.try_emplace({rig_.adapters()[i].port.node_guid, rig_.adapters()[i].port.port}, i);
  }
  const Fabric& fabric = site.snapshot->fabric;
  for (const PortRef port : site.adapters) {
    std::optional<std::size_t>& place = places_.emplace_back();
    const auto found = opened.find({fabric.node(port.node).guid, number(port.port)});
    if (found == opened.end()) continue;
    const Lid lid = rig_.adapters()[found->second].port.lid;
    if (lid == fabric.lid(port)) {
      place = found->second;
    } else {
      changed_.push_back(
          {port_name(fabric, port),
           fmt::format("has LID {}, and in the snapshot {}, so its routes are not known", lid,
                       fabric.lid(port))});
    }
  }
}

std::vector<bool> Roster::absent() const {
  std::vector<bool> absent(places_.size());
  for (rounds::MemberId member = 0; member < places_.size(); ++member) {
    absent[member] = !is_present(member);
  }
  return absent;
}

std::vector<verify::Absentee> Roster::absentees() const {
  std::vector<verify::Absentee> all = rig_.absentees();
  all.insert(all.end(), changed_.begin(), changed_.end());
  return all;
}

std::optional<unsigned> Roster::partition_of(const rounds::Flow& flow) const {
  const bool is_chosen = field_.map.knows_partitions() && field_.order.chooses_partitions;
  return is_chosen || rig_.model() ? std::optional(flow.partition) : std::nullopt;
}

}  // namespace ibwarden::fleet
