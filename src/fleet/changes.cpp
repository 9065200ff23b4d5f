#include "changes.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/fabric/counterparts.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/names.hpp"

namespace ibwarden::fleet {
namespace {

std::set<PortRef> ports_with_routes(const Snapshot& snapshot) {
  std::set<PortRef> ports;
  if (!snapshot.forwarding) return ports;
  const Fabric& fabric = snapshot.fabric;
  std::vector<Lid> lids;
  for (const Node& node : fabric.nodes()) {
    for (const Port& port : node.ports) {
      if (!node.is_switch() && is_unicast(port.lid)) lids.push_back(port.lid);
    }
  }
  for (const auto& [node, table] : *snapshot.forwarding) {
    std::array<bool, 256> is_used{};
    for (const Lid lid : lids) {
      if (number(lid) < table.size()) is_used.at(number(table[number(lid)])) = true;
    }
    for (const PortRef port : fabric.ports_of(node)) {
      if (is_used.at(number(port.port))) ports.insert(port);
    }
  }
  return ports;
}

const PortQos* tables_at(const Snapshot& snapshot, PortRef port) {
  return snapshot.qos && snapshot.qos->contains(port) ? &snapshot.qos->at(port) : nullptr;
}

// A sample of one input stands for them all.
bool has_same_tables(const PortQos* before, const PortQos* now) {
  if (before == nullptr || now == nullptr) return false;
  if (now->sl_to_vl.empty() && !before->sl_to_vl.empty()) return false;
  const auto was_there = [&](const SlToVlReading& reading) {
    auto old = std::ranges::find(before->sl_to_vl, reading.input, &SlToVlReading::input);
    if (old == before->sl_to_vl.end()) old = before->sl_to_vl.begin();
    return old != before->sl_to_vl.end() && old->lanes == reading.lanes;
  };
  return before->low == now->low && before->high == now->high &&
         std::ranges::all_of(now->sl_to_vl, was_there);
}

class Comparison {
 public:
  Comparison(const Snapshot& earlier, const Snapshot& now, Purpose purpose)
      : earlier_(earlier),
        now_(now),
        purpose_(purpose),
        routed_before_(ports_with_routes(earlier)),
        routed_now_(ports_with_routes(now)) {}

  bool differs(PortRef port) const {
    const auto old = same_port(port, now_.fabric, earlier_.fabric);
    if (!old || cable_differs(*old, port) || firmware_differs(old->node, port.node) ||
        keys_differ(*old, port))
      return true;
    if (earlier_.forwarding && routed_now_.contains(port) && !routed_before_.contains(*old)) {
      return true;
    }
    return purpose_ == Purpose::proof &&
           (terms_of(earlier_, *old) != terms_of(now_, port) ||
            !has_same_tables(tables_at(earlier_, *old), tables_at(now_, port)));
  }

 private:
  bool cable_differs(PortRef old, PortRef port) const {
    const auto old_peer = earlier_.fabric.port(old).peer;
    return !old_peer ||
           old_peer !=
               same_port(now_.fabric.port(port).peer.value(), now_.fabric, earlier_.fabric) ||
           earlier_.fabric.link_at(old).rate != now_.fabric.link_at(port).rate;
  }

  bool firmware_differs(NodeId old, NodeId node) const {
    return earlier_.firmware.contains(old) && now_.firmware.contains(node) &&
           earlier_.firmware.at(old) != now_.firmware.at(node);
  }

  bool keys_differ(PortRef old, PortRef port) const {
    return earlier_.partitions && now_.partitions && earlier_.partitions->contains(old) &&
           now_.partitions->contains(port) &&
           earlier_.partitions->at(old) != now_.partitions->at(port);
  }

  static std::tuple<unsigned, unsigned, unsigned> terms_of(const Snapshot& snapshot, PortRef port) {
    const PortSettings settings = snapshot.fabric.port(port).settings.value_or(PortSettings{});
    return {settings.mtu, settings.operational_vls, settings.vl_high_limit};
  }

  const Snapshot& earlier_;
  const Snapshot& now_;
  Purpose purpose_;
  std::set<PortRef> routed_before_;
  std::set<PortRef> routed_now_;
};

}  // namespace

std::vector<bool> changed_ports(const rounds::Map& map, const Snapshot& earlier,
                                const Snapshot& now, Purpose purpose) {
  const Comparison comparison(earlier, now, purpose);
  std::vector<bool> changed(map.outlets().size());
  for (PortId port = 0; port < changed.size(); ++port) {
    changed[port] = comparison.differs(map.ref(port));
  }
  return changed;
}

std::vector<std::string> lost_cables(const Snapshot& earlier, const Snapshot& now) {
  std::vector<std::string> names;
  for (const Link& link : earlier.fabric.links()) {
    const auto is_cabled = [&](PortRef end) {
      const auto same = same_port(end, earlier.fabric, now.fabric);
      return same && now.fabric.port(*same).peer;
    };
    if (!is_cabled(link.a) || !is_cabled(link.b))
      names.push_back(port_name(earlier.fabric, link.b));
  }
  return names;
}

}  // namespace ibwarden::fleet
