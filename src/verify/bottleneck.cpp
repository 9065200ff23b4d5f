#include "bottleneck.hpp"

#include <algorithm>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/verify/contention.hpp"
#include "paths.hpp"

namespace ibwarden::verify {
namespace {

Adaptation adaptation_of(const Fabric& fabric, const Meeting& meeting, LevelSet levels) {
  Adaptation adaptation = {levels, meeting.possible.size()};
  if (meeting.contended_by_tables && meeting.contended_by_tables != meeting.contended) {
    adaptation.port_by_tables = port_name(fabric, *meeting.contended_by_tables);
  }
  return adaptation;
}

std::optional<Bottleneck> by_routes(const std::vector<Party>& senders, const Party& receiver,
                                    const Snapshot& snapshot, LevelSet levels) {
  const Fabric& fabric = snapshot.fabric;
  std::vector<PortRef> sources;
  sources.reserve(senders.size());
  for (const Party& sender : senders) sources.push_back(port_in(fabric, sender));
  packets::Choices choices(snapshot, levels);
  const auto meeting = meeting_of(snapshot, sources, port_in(fabric, receiver), choices);
  if (!meeting) return std::nullopt;
  const std::optional<PortRef> contended = meeting->contended;
  const PortRef port = contended.value_or(meeting->ways.front().certain.back());
  const bool on_switch = fabric.node(port.node).is_switch();
  using Kind = Bottleneck::Kind;
  Bottleneck found = {!contended ? Kind::none : (on_switch ? Kind::switch_port : Kind::sender),
                      port_name(fabric, port), place_of(fabric, port),
                      fabric.link_at(port).rate.bits_per_second()};
  if (!meeting->possible.empty())
    found.adaptation = adaptation_of(fabric, *meeting, choices.adaptive());
  return found;
}

Bottleneck by_adapters(const std::vector<Party>& senders, const Party& receiver,
                       std::optional<double> link_rate) {
  const double taken = link_rate.value_or(receiver.port.bits_per_second);
  const Party& first = senders.front();
  // A rate that was given may be a shaper's, in the adapter or just beyond it.
  if (senders.size() == 1 && first.port.bits_per_second <= receiver.port.bits_per_second) {
    const bool slower = taken < first.port.bits_per_second && link_rate;
    return {Bottleneck::Kind::sender,
            slower ? "the narrowest port on the way out of " + first.label() : first.label(),
            first.place(), first.port.bits_per_second};
  }
  double offered = 0;
  for (const Party& sender : senders) offered += sender.port.bits_per_second;
  return {offered > taken ? Bottleneck::Kind::switch_port : Bottleneck::Kind::none,
          "the switch port that faces " + receiver.label() +
              ", or an earlier one if the routes meet or narrow there",
          std::nullopt, receiver.port.bits_per_second};
}

}  // namespace

std::vector<Party> distinct_ports(const std::vector<Party>& senders) {
  std::vector<Party> distinct;
  for (const Party& sender : senders) {
    const auto same = [&](const Party& other) { return other.same_port_as(sender); };
    if (std::ranges::none_of(distinct, same)) distinct.push_back(sender);
  }
  return distinct;
}

Bottleneck find_bottleneck(const std::vector<Party>& senders, const Party& receiver,
                           const Snapshot* snapshot, std::optional<double> link_rate,
                           LevelSet levels) {
  for (const Party& sender : senders) {
    if (sender.same_port_as(receiver)) {
      throw Error(
          sender.label() + " is both a sender and the receiver, so no traffic would cross a link",
          "name another host, device or port");
    }
    if (sender.port.ethernet != receiver.port.ethernet) {
      throw Error(
          fmt::format("{} and {} cannot connect, because one is InfiniBand and the other Ethernet",
                      sender.label(), receiver.label()),
          "name the devices, as in HOST:DEVICE");
    }
  }
  const std::vector<Party> ports = distinct_ports(senders);
  std::optional<Bottleneck> found;
  if (snapshot != nullptr) found = by_routes(ports, receiver, *snapshot, levels);
  if (!found) found = by_adapters(ports, receiver, link_rate);
  found->bits_per_second = link_rate.value_or(found->bits_per_second);
  found->rate_was_given = link_rate.has_value();
  if (found->bits_per_second <= 0) {
    throw Error("the rate of " + found->name + " is not known", "give it with --link-rate");
  }
  return *found;
}

}  // namespace ibwarden::verify
