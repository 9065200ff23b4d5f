#include "routes/network.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/fabric/lids.hpp"

namespace ibwarden::audit::routes {
namespace {

std::vector<SwitchIndex> add_switches(Network& network) {
  std::vector<SwitchIndex> indexes(network.fabric.nodes().size(), kNowhere);
  ChannelIndex channels = 0;
  for (const NodeId id : network.fabric.ids()) {
    const Node& node = network.fabric.node(id);
    if (!node.is_switch()) continue;
    indexes[number(id)] = network.switches.size();
    network.switches.push_back(
        {id, KnownTable(network.snapshot, id), channels, node.port_count() + 1});
    channels += node.port_count() + 1;
  }
  return indexes;
}

Channel channel_at(const Network& network, const std::vector<SwitchIndex>& indexes, PortRef port) {
  Channel channel{port, Fate::wrong_node, indexes[number(port.node)]};
  if (port.port == kManagementPort) return channel;
  channel.fate = fate_at(network.fabric, port, network.every_cable_known);
  if (channel.fate != Fate::onward) return channel;
  const PortRef peer = network.fabric.port(port).peer.value();
  channel.to = indexes[number(peer.node)];
  channel.arrival = peer.port;
  if (channel.to == kNowhere) channel.fate = Fate::wrong_node;
  return channel;
}

// The port that a channel delivers to, if any.
void add_endpoint(Network& network, ChannelIndex index, const std::set<PortRef>& shared) {
  const Channel& channel = network.channels[index];
  const bool is_own = channel.port.port == kManagementPort;
  const auto ref = is_own ? channel.port : network.fabric.port(channel.port).peer;
  if (!ref || (!is_own && network.fabric.node(ref->node).is_switch())) return;
  const Port& port = network.fabric.port(*ref);
  if (!is_unicast(port.lid)) return network.without_lid.push_back(*ref);
  if (channel.fate == Fate::link_inactive) return network.inactive.push_back(*ref);

  const bool is_host = !is_own && !network.fabric.node(ref->node).is_aggregation_node();
  if (is_host) {
    network.switches[channel.from].hosts.push_back(*ref);
    ++network.host_count;
  }
  if (shared.contains(*ref)) return network.sharing_a_lid.push_back(*ref);
  const unsigned end = std::min(number(port.lid) + (1U << port.lmc), kHighestUnicastLid + 1);
  for (unsigned lid = number(port.lid); lid < end; ++lid) {
    network.destinations.push_back({static_cast<Lid>(lid), *ref, index, port.lmc, is_host});
  }
}

}  // namespace

Network::Network(const Snapshot& source)
    : snapshot(source), fabric(source.fabric), every_cable_known(knows_every_cable(source)) {
  const std::vector<SwitchIndex> indexes = add_switches(*this);
  for (const Switch& each : switches) {
    for (const PortRef port : fabric.ports_of(each.node)) {
      channels.push_back(channel_at(*this, indexes, port));
    }
  }
  std::set<PortRef> shared;
  for (const SharedLid& lid : shared_lids(fabric))
    shared.insert(lid.ports.begin(), lid.ports.end());
  for (ChannelIndex index = 0; index < channels.size(); ++index) add_endpoint(*this, index, shared);
  std::ranges::sort(destinations, {}, &Destination::lid);
}

PortRef Network::sender_at(SwitchIndex at, const Destination& destination) const {
  const std::vector<PortRef>& hosts = switches[at].hosts;
  return hosts.front() == destination.port ? hosts.back() : hosts.front();
}

RouteTree::RouteTree(const Network& network)
    : network_(network), steps_(network.switches.size()), waiting_(network.switches.size()) {}

void RouteTree::grow(const Destination& destination) {
  for (SwitchIndex index = 0; index < steps_.size(); ++index) {
    steps_[index] = first_step(index, destination);
    if (steps_[index].next != kNowhere) ++waiting_[steps_[index].next];
  }
  add_up_senders();
  close_loops();
  for (std::size_t i = order_.size(); i-- > 0;) {
    Step& step = steps_[order_[i]];
    step.end = step.next == kNowhere ? order_[i] : steps_[step.next].end;
  }
}

RouteTree::Step RouteTree::first_step(SwitchIndex index, const Destination& destination) const {
  const Switch& here = network_.switches[index];
  Step step{.senders = static_cast<std::uint32_t>(here.hosts.size())};
  if (destination.is_host && network_.home_of(destination) == index) --step.senders;
  if (step.senders != 0) step.origin = index;

  const auto port = here.table.output(destination.lid);
  if (!port || *port == kNoRoute) {
    step.fate = port ? Fate::no_entry : Fate::unread;
    return step;
  }
  step.port = *port;
  if (number(*port) >= here.channel_count) {
    step.fate = fate_at(network_.fabric, {here.node, *port}, network_.every_cable_known);
    return step;
  }
  step.channel = here.first_channel + number(*port);
  const Channel& channel = network_.channels[step.channel];
  step.fate = step.channel == destination.last ? Fate::delivered : channel.fate;
  step.next = channel.to;
  return step;
}

// A topological sort, which leaves only the switches on loops waiting.
void RouteTree::add_up_senders() {
  order_.clear();
  for (SwitchIndex index = 0; index < steps_.size(); ++index) {
    if (waiting_[index] == 0) order_.push_back(index);
  }
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const Step& step = steps_[order_[i]];
    if (step.next == kNowhere) continue;
    Step& next = steps_[step.next];
    next.senders += step.senders;
    if (next.origin == kNowhere) next.origin = step.origin;
    if (--waiting_[step.next] == 0) order_.push_back(step.next);
  }
}

void RouteTree::close_loops() {
  loops_.clear();
  if (order_.size() == steps_.size()) return;
  for (SwitchIndex end = 0; end < steps_.size(); ++end) {
    if (waiting_[end] == 0) continue;
    loops_.push_back(end);
    Step& last = steps_[end];
    last.fate = Fate::loop;
    for (SwitchIndex index = end; waiting_[index] != 0; index = steps_[index].next) {
      waiting_[index] = 0;
      steps_[index].end = end;
      if (index != end) last.senders += steps_[index].senders;
      if (last.origin == kNowhere) last.origin = steps_[index].origin;
    }
  }
}

}  // namespace ibwarden::audit::routes
