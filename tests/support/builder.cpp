#include "support/builder.hpp"

#include <algorithm>
#include <stdexcept>

namespace ibwarden::testing {
namespace {

constexpr std::uint64_t kFirstGuid = 0x0002c90200000000;

void enable_up_to(PortSettings& settings, LinkRate rate) {
  settings.widths_enabled = settings.widths_supported = {Width::x1, rate.width};
  settings.speeds_enabled = {};
  for (const Speed speed : kSpeeds) {
    if (speed == rate.speed || (speed < rate.speed && speed != Speed::fdr10)) {
      settings.speeds_enabled.add(speed);
    }
  }
  settings.speeds_supported = settings.speeds_enabled;
}

Port unplugged_port() {
  PortSettings settings{.mtu = 4096,
                        .mtu_capability = 4096,
                        .vl_capability = 8,
                        .operational_vls = 8,
                        .arbitration_high_capacity = 8,
                        .arbitration_low_capacity = 8};
  enable_up_to(settings, {Width::x4, Speed::edr});
  return {.state = PortState::down, .physical_state = PhysicalState::polling, .settings = settings};
}

void bring_up(Port& port) {
  port.state = PortState::active;
  port.physical_state = PhysicalState::link_up;
  port.rate = {Width::x4, Speed::edr};
}

}  // namespace

Builder::Builder() {
  snapshot.origin = {.source = "sweep", .name = "fake0 port 1", .taken_at = "2026-01-31T12:00:00Z"};
}

Builder& Builder::add_switch(const std::string& name, unsigned ports) {
  return add(NodeType::switch_, name, ports);
}

Builder& Builder::add_adapter(const std::string& name, unsigned ports) {
  return add(NodeType::adapter, name, ports);
}

Builder& Builder::add_router(const std::string& name, unsigned ports) {
  return add(NodeType::router, name, ports);
}

Builder& Builder::add(NodeType type, const std::string& name, unsigned ports) {
  const std::uint64_t guid = kFirstGuid + 0x10 * (snapshot.fabric.nodes().size() + 1);
  Node added{.type = type, .guid = Guid{guid}, .system_guid = Guid{guid}, .vendor_id = 0x2c9};
  added.device_id = added.is_switch() ? 0xd2f0 : 0x101b;
  added.description = name;
  added.ports.resize(ports + 1, unplugged_port());
  if (added.is_switch()) {
    added.enhanced_port0 = true;
    added.switch_settings = SwitchSettings{};
    bring_up(added.ports[0] = unplugged_port());
  }
  for (unsigned i = added.is_switch() ? 0 : 1; i <= (added.is_switch() ? 0 : ports); ++i) {
    Port& addressed = added.ports[i];
    addressed.guid = Guid{guid + i};
    addressed.lid = static_cast<Lid>(next_lid_++);
    addressed.settings->subnet_prefix = 0xfe80000000000000;
    addressed.settings->capabilities =
        number(Capability::sl_mapping) | number(Capability::extended_speeds);
  }
  snapshot.fabric.add(std::move(added));
  return *this;
}

Builder& Builder::cable(std::string_view a, std::string_view b) {
  snapshot.fabric.connect(ref(a), ref(b));
  bring_up(port(a));
  bring_up(port(b));
  if (!snapshot.origin.local_port) snapshot.origin.local_port = ref(a);
  return *this;
}

Builder& Builder::slow(std::string_view end, std::string_view rate) {
  port(end).rate = snapshot.fabric.port(port(end).peer.value()).rate = parse_rate(rate).value();
  return *this;
}

Builder& Builder::limit(std::string_view end, std::string_view rate) {
  slow(end, rate);
  for (const PortRef each : {ref(end), port(end).peer.value()}) {
    enable_up_to(snapshot.fabric.port(each).settings.value(), port(end).rate);
  }
  return *this;
}

Builder& Builder::cut(std::string_view end) {
  for (const PortRef each : {ref(end), port(end).peer.value()}) {
    Port& cut_port = snapshot.fabric.port(each);
    cut_port.peer.reset();
    cut_port.state = PortState::down;
    cut_port.physical_state = PhysicalState::polling;
    cut_port.rate = {};
  }
  return *this;
}

Builder& Builder::as_dump() {
  snapshot.origin = {.source = "ibnetdiscover", .name = "fabric.txt"};
  for (const NodeId each : snapshot.fabric.ids()) {
    snapshot.fabric.node(each).switch_settings.reset();
    for (Port& dumped : snapshot.fabric.node(each).ports) {
      dumped.settings.reset();
      dumped.state = PortState::unknown;
      dumped.physical_state = PhysicalState::unknown;
    }
  }
  return *this;
}

NodeId Builder::id(std::string_view name) const {
  const std::vector<Node>& nodes = snapshot.fabric.nodes();
  for (std::size_t i = nodes.size(); i-- > 0;) {
    if (nodes[i].description == name) return static_cast<NodeId>(i);
  }
  throw std::invalid_argument(fmt::format("no node is named {}", name));
}

PortRef Builder::ref(std::string_view end) const {
  const std::size_t slash = end.rfind('/');
  return {id(end.substr(0, slash)),
          static_cast<PortNumber>(std::stoi(std::string(end.substr(slash + 1))))};
}

Builder fat_tree(unsigned radix) {
  Builder tree;
  const unsigned half = radix / 2;
  for (unsigned spine = 1; spine <= half; ++spine) {
    tree.add_switch(fmt::format("spine{:03}", spine), radix);
  }
  for (unsigned leaf = 1; leaf <= radix; ++leaf) {
    tree.add_switch(fmt::format("leaf{:03}", leaf), radix);
    for (unsigned i = 1; i <= half; ++i) {
      const std::string host = fmt::format("node{:05} mlx5_0", (leaf - 1) * half + i);
      tree.add_adapter(host).cable(host + "/1", fmt::format("leaf{:03}/{}", leaf, i));
      tree.cable(fmt::format("leaf{:03}/{}", leaf, half + i),
                 fmt::format("spine{:03}/{}", i, leaf));
    }
  }
  return tree;
}

Snapshot without_switch(const Snapshot& whole, std::string_view name) {
  const Fabric& fabric = whole.fabric;
  const auto is_off = [&](const Port& port) {
    return port.peer && fabric.node(port.peer->node).name() == name;
  };
  Snapshot left{.origin = whole.origin};
  std::map<NodeId, NodeId> kept;
  for (const NodeId id : fabric.ids()) {
    Node node = fabric.node(id);
    if (node.name() == name || (!node.is_switch() && std::ranges::any_of(node.ports, is_off)))
      continue;
    for (Port& port : node.ports) {
      if (is_off(port)) port = {.state = PortState::down, .physical_state = PhysicalState::polling};
      port.peer.reset();
    }
    kept[id] = left.fabric.add(std::move(node));
  }
  for (const auto& [a, b, rate] : fabric.links()) {
    if (kept.contains(a.node) && kept.contains(b.node)) {
      left.fabric.connect({kept[a.node], a.port}, {kept[b.node], b.port});
    }
  }
  return left;
}

std::vector<Finding> findings_of(const Report& report, std::string_view rule) {
  std::vector<Finding> found = report.findings;
  std::erase_if(found, [&](const Finding& finding) { return finding.rule != rule; });
  return found;
}

std::vector<std::string> places_of(const Finding& finding) {
  std::vector<std::string> names;
  for (const Place& place : finding.where) {
    if (const auto* port = std::get_if<PortPlace>(&place)) {
      names.push_back(port->port ? fmt::format("{}/{}", port->node, *port->port) : port->node);
    } else {
      names.push_back(to_string(std::get<FilePlace>(place)));
    }
  }
  return names;
}

}  // namespace ibwarden::testing
