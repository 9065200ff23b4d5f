#include "ibwarden/rounds/outlets.hpp"

#include "ibwarden/fabric/hosts.hpp"

namespace ibwarden::rounds {

std::string name_of(const Outlets& outlets, PortId port) {
  const Outlet& outlet = outlets[port];
  if (outlet.node.empty()) return "the switch port that faces " + outlets[peer_of(port)].node;
  return fmt::format("{} port {}", outlet.node, outlet.port);
}

PortPlace place_of(const Outlets& outlets, PortId port) {
  const Outlet& outlet = outlets[port];
  if (outlet.node.empty()) return {name_of(outlets, port)};
  return {.node = outlet.node,
          .guid = outlet.guid,
          .port = outlet.port,
          .host = outlet.on_switch ? "" : host_in_name(outlet.node)};
}

void add_cable(Places& places, const Outlets& outlets, PortId end, std::string note) {
  if (!outlets[end].on_switch) end = peer_of(end);
  const bool is_known = !outlets[end].node.empty();
  PortPlace near = place_of(outlets, is_known ? end : peer_of(end));
  near.note = std::move(note);
  places.emplace_back(std::move(near));
  if (!is_known) return;
  PortPlace far = place_of(outlets, peer_of(end));
  far.far_end = true;
  places.emplace_back(std::move(far));
}

}  // namespace ibwarden::rounds
