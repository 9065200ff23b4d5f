#include "routes/lid_owners.hpp"

#include <bit>
#include <map>

#include "ibwarden/fabric/lids.hpp"

namespace ibwarden::formats {
namespace {

constexpr unsigned kMostLidsOfAPort = 128;

Error other_moment(const FilePlace& place, std::string cause) {
  return {place, std::move(cause),
          "the LIDs changed between the two dumps; dump the topology and the forwarding tables "
          "again, at the same time"};
}

}  // namespace

void LidOwners::note(Lid lid, Guid port, const os::TextInput& input) {
  if (number(lid) >= owners_.size()) owners_.resize(number(lid) + 1);
  Owner& owner = owners_[number(lid)];
  if (owner.port == Guid{}) owner = {port, input.place()};
  if (owner.port == port || port == Guid{}) return;
  throw other_moment(input.place(), fmt::format("LID {} belongs to {} here, but to {} at {}", lid,
                                                port, owner.port, to_string(owner.place)));
}

// Whether the LID can be the port's next LID, under an LMC that the topology does not give.
bool LidOwners::continues(const Port& port, unsigned lid) const {
  const unsigned base = number(port.lid);
  return !port.settings && lid > base && lid - base < kMostLidsOfAPort &&
         owners_[lid - 1].port == port.guid && base % std::bit_ceil(lid - base + 1) == 0;
}

void LidOwners::reconcile(Fabric& fabric) const {
  std::multimap<Guid, PortRef> by_guid;
  std::map<Lid, PortRef> by_lid;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef ref : fabric.ports_of(id)) {
      const Port& port = fabric.port(ref);
      if (port.guid == Guid{}) continue;
      by_guid.emplace(port.guid, ref);
      by_lid.emplace(port.lid, ref);
    }
  }
  for (unsigned value = 1; value < owners_.size(); ++value) {
    const auto& [guid, place] = owners_[value];
    const auto lid = static_cast<Lid>(value);
    if (guid == Guid{} || by_guid.count(guid) > 1) continue;
    const auto named = by_guid.find(guid);
    if (named != by_guid.end() && holds_lid(fabric.port(named->second), lid)) continue;
    if (by_lid.contains(lid)) {
      throw other_moment(place, fmt::format("LID {} belongs to {} here, but to {} in the topology",
                                            lid, guid, fabric.node(by_lid.at(lid).node).name()));
    }
    if (named == by_guid.end()) continue;
    Port& port = fabric.port(named->second);
    if (port.lid == Lid{} && !port.settings) {
      port.lid = lid;
    } else if (continues(port, value)) {
      port.lmc = std::bit_width(value - number(port.lid));
    } else {
      throw other_moment(place, fmt::format("{} has LID {} here, but LID {} in the topology",
                                            fabric.node(named->second.node).name(), lid, port.lid));
    }
  }
}

}  // namespace ibwarden::formats
