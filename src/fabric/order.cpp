#include "ibwarden/fabric/order.hpp"

#include <algorithm>
#include <tuple>

namespace ibwarden {
namespace {

// Finds the ports inside a value. A list of another type does not compile until it is here.
struct PortsNamed {
  const std::function<void(PortRef&)>& visit;

  void in(PortRef& port) const { visit(port); }
  void in(Gap& gap) const { in(gap.port); }
  void in(NotChecked&) const {}
  void in(BroadcastGroup&) const {}
  void in(Manager& manager) const { in(manager.port); }
  void in(PathAnswer& answer) const {
    in(answer.query.source);
    in(answer.query.destination);
  }

  template <typename T>
  void in(std::optional<T>& maybe) const {
    if (maybe) in(*maybe);
  }
  template <typename Item>
  void in(std::vector<Item>& items) const {
    for (Item& item : items) in(item);
  }
  template <typename Key, typename Value>
  void in(std::map<Key, Value>&) const {}
};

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

  // A list has no keys, and PortsNamed finds what is in its items.
  template <typename Item>
  void apply(std::vector<Item>&) const {}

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

void for_each_port_named(Snapshot& snapshot, const std::function<void(PortRef&)>& visit) {
  const PortsNamed ports{visit};
  ports.in(snapshot.origin.local_port);
  for_each_part([&](auto part, PartNames) { ports.in(snapshot.*part); });
}

Snapshot in_order(Snapshot snapshot) {
  const Renumbering renumbering(snapshot.fabric);
  renumbering.apply(snapshot.fabric);
  for_each_part([&](auto part, PartNames) { renumbering.apply(snapshot.*part); });
  for_each_port_named(snapshot, [&](PortRef& port) { renumbering.apply(port); });
  if (snapshot.managers) std::ranges::sort(*snapshot.managers, {}, &Manager::port);
  std::ranges::sort(snapshot.gaps, {},
                    [](const Gap& gap) { return std::tie(gap.line, gap.port, gap.what, gap.why); });
  snapshot.gaps.erase(std::unique(snapshot.gaps.begin(), snapshot.gaps.end()), snapshot.gaps.end());
  std::ranges::sort(snapshot.not_checked, {}, &NotChecked::what);
  return snapshot;
}

}  // namespace ibwarden
