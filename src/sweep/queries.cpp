#include "queries.hpp"

#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/mad/administration.hpp"
#include "ibwarden/mad/attributes.hpp"

namespace ibwarden::sweep {

Port decoded_port(const Fabric& fabric, PortRef port, mad::Data data) {
  Node node{.type = fabric.node(port.node).type, .ports = std::vector<Port>(number(port.port) + 1)};
  mad::decode_port_info(data, std::nullopt, node, port.port);
  return node.port(port.port);
}

bool knows_a_master(const Port& local) {
  return local.settings && is_unicast(local.settings->sm_lid);
}

mad::Request to_administrator(const Port& local, mad::Request request) {
  return std::move(request).by_lid(local.settings.value().sm_lid, local.settings.value().sm_sl);
}

mad::Request administrator_probe(const Port& local, Lid manager) {
  return mad::path_record(local.lid, manager, {}).by_lid(manager, local.settings.value().sm_sl);
}

bool is_administrators_answer(const mad::Reply& reply) {
  return static_cast<bool>(reply) || mad::is_no_record(reply);
}

}  // namespace ibwarden::sweep
