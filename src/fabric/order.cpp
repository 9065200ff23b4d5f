#include "ibwarden/fabric/order.hpp"

#include <algorithm>
#include <tuple>

namespace ibwarden {
namespace {

class Renumbering {
 public:
  explicit Renumbering(const Fabric& fabric) : old_ids_(fabric.ids()), new_ids_(old_ids_.size()) {
    std::ranges::sort(old_ids_, [&](NodeId a, NodeId b) {
      const auto rank = [&](NodeId id) {
        const Node& node = fabric.node(id);
        return std::tuple(!node.is_switch(), node.type, node.guid,
                          std::string_view(node.description), id);
      };
      return rank(a) < rank(b);
    });
    for (std::size_t i = 0; i < old_ids_.size(); ++i) {
      new_ids_[number(old_ids_[i])] = static_cast<NodeId>(i);
    }
  }

  void apply(NodeId& id) const { id = new_ids_[number(id)]; }
  void apply(PortRef& ref) const { apply(ref.node); }

  template <typename Key, typename Value>
  void apply(std::map<Key, Value>& map) const {
    std::map<Key, Value> renumbered;
    while (!map.empty()) {
      auto entry = map.extract(map.begin());
      apply(entry.key());
      renumbered.insert(std::move(entry));
    }
    map = std::move(renumbered);
  }

  void apply(Fabric& fabric) const {
    Fabric renumbered;
    for (const NodeId id : old_ids_) {
      for (Port& port : fabric.node(id).ports) apply(port.peer);
      renumbered.add(std::move(fabric.node(id)));
    }
    fabric = std::move(renumbered);
  }

  template <typename T>
  void apply(std::optional<T>& maybe) const {
    if (maybe) apply(*maybe);
  }

 private:
  std::vector<NodeId> old_ids_;
  std::vector<NodeId> new_ids_;
};

}  // namespace

Snapshot in_order(Snapshot snapshot) {
  const Renumbering renumbering(snapshot.fabric);
  renumbering.apply(snapshot.fabric);
  renumbering.apply(snapshot.origin.local_port);
  renumbering.apply(snapshot.counters);
  renumbering.apply(snapshot.lanes);
  renumbering.apply(snapshot.cables);
  renumbering.apply(snapshot.firmware);
  renumbering.apply(snapshot.qos);
  renumbering.apply(snapshot.forwarding);
  renumbering.apply(snapshot.partitions);
  if (snapshot.managers) {
    for (Manager& manager : *snapshot.managers) renumbering.apply(manager.port);
    std::ranges::sort(*snapshot.managers, {}, &Manager::port);
  }
  if (snapshot.paths) {
    for (PathAnswer& answer : *snapshot.paths) {
      renumbering.apply(answer.query.source);
      renumbering.apply(answer.query.destination);
    }
  }
  for (Gap& gap : snapshot.gaps) renumbering.apply(gap.port);
  std::ranges::sort(snapshot.gaps, {},
                    [](const Gap& gap) { return std::tie(gap.line, gap.port, gap.what, gap.why); });
  snapshot.gaps.erase(std::unique(snapshot.gaps.begin(), snapshot.gaps.end()), snapshot.gaps.end());
  std::ranges::sort(snapshot.not_checked, {}, &NotChecked::what);
  return snapshot;
}

}  // namespace ibwarden
