// The ways of a connection whose packets the switches route adaptively.
#include <algorithm>

#include "ibwarden/fabric/forwarding.hpp"
#include "wiring.hpp"

namespace ibwarden::packets {

// Packets that arrive by one port on one lane have the same choices, so those are laid once.
class Wiring::Branching {
 public:
  Branching(Wiring& wiring, QueuePair& pair, Choices& choices)
      : wiring_(wiring), fabric_(wiring.snapshot_.fabric), pair_(pair), choices_(choices) {}

  // Decides what becomes of a packet that has taken the step, which leaves by that port.
  void lead_on(Step& step, PortRef output) {
    const PortRef arrival = fabric_.port(output).peer.value();
    step.then = Step::Then::dropped;
    if (arrival == pair_.peer->port) return deliver(step);
    const bool is_a_loop = std::ranges::count(passed_, arrival.node) != 0;
    if (!fabric_.node(arrival.node).is_switch() || is_a_loop) return;
    const auto [known, is_new] = laid_.try_emplace({arrival, step.lane});
    if (is_new) known->second = &choices_after(step, arrival);
    const std::vector<Step>& next = *known->second;
    if (next.empty()) return;
    step.then = Step::Then::chosen;
    step.next = next.data();
    step.choices = static_cast<std::uint8_t>(next.size());
  }

 private:
  void deliver(Step& step) {
    if (!wiring_.is_let_in(pair_)) return;
    step.then = Step::Then::put_in_order;
    std::optional<Step> slot = wiring_.step_into_slot(pair_, step);
    if (!slot) return;
    slot->then = Step::Then::put_in_order;
    step.then = Step::Then::onward;
    step.next = pair_.branches.emplace_back(1, *slot).data();
  }

  const std::vector<Step>& choices_after(const Step& before, PortRef arrival) {
    std::vector<Step>& steps = pair_.branches.emplace_back();
    passed_.push_back(arrival.node);
    for (const PortNumber port : ports_of(arrival.node)) {
      const PortRef output{arrival.node, port};
      // A port that discards the packet is a choice too, and has no output.
      Step step = wiring_.step_at(pair_, {output, arrival.port}, &before).value_or(Step{});
      if (step.output != nullptr) lead_on(step, output);
      steps.push_back(step);
    }
    passed_.pop_back();
    return steps;
  }

  std::vector<PortNumber> ports_of(NodeId node) {
    const Snapshot& snapshot = wiring_.snapshot_;
    if (choices_.adapts_at(node)) {
      if (!snapshot.adaptive.contains(node)) {
        assume(wiring_.assumed_, {"whether some switches adapt",
                                  "they did not report it, so the model assumes that they route "
                                  "like the other switches"});
      }
      return choices_.shortest(node, pair_.peer->port);
    }
    const auto entry = KnownTable(snapshot, node).output(pair_.connection.destination);
    if (!entry) throw missing(snapshot, kForwardingTable, {node, kManagementPort});
    if (*entry == kNoRoute || fate_at(fabric_, {node, *entry}, true) != Fate::onward) return {};
    return {*entry};
  }

  Wiring& wiring_;
  const Fabric& fabric_;
  QueuePair& pair_;
  Choices& choices_;
  std::map<std::pair<PortRef, unsigned>, const std::vector<Step>*> laid_;
  std::vector<NodeId> passed_;
};

bool Wiring::lay_branches(QueuePair& pair, const Route& route) {
  const ServiceLevel sl = pair.connection.sl;
  const bool crosses_switches = route.hops.size() > 2;
  if (snapshot_.adaptive.empty() || !crosses_switches || !route.arrives()) return false;
  Choices& choices = choices_.try_emplace(sl, snapshot_, level_bit(sl)).first->second;
  const auto adapts_there = [&](Turn hop) { return choices.adapts_at(hop.output.node); };
  if (std::ranges::none_of(route.hops, adapts_there)) return false;
  assume(assumed_, groups_are_assumed());
  std::optional<Step> first = step_at(pair, route.hops.front(), nullptr);
  if (!first) return true;
  Branching(*this, pair, choices).lead_on(*first, pair.port);
  pair.way = {*first};
  pair.may_overtake = true;
  return true;
}

}  // namespace ibwarden::packets
