#include "ibwarden/fabric/fabric.hpp"

#include <algorithm>
#include <stdexcept>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden {
namespace {

Error past_the_limit(std::size_t limit, std::string_view noun) {
  return {"the fabric has more than " + text::counted(limit, noun),
          "no single subnet is that large, so give one subnet at a time"};
}

template <typename Member>
Member lower_known(Member a, Member b) {
  return a == Member::unknown || b == Member::unknown ? std::max(a, b) : std::min(a, b);
}

}  // namespace

NodeId Fabric::add(Node node) {
  if (nodes_.size() == kMostNodes) throw past_the_limit(kMostNodes, "node");
  count_ports(node.ports.size());
  const auto id = static_cast<NodeId>(nodes_.size());
  by_guid_.emplace(node.guid, id);
  nodes_.push_back(std::move(node));
  return id;
}

void Fabric::grow(NodeId id, unsigned port_count) {
  if (port_count <= node(id).port_count()) return;
  count_ports(port_count - node(id).port_count());
  node(id).ports.resize(port_count + 1);
}

void Fabric::count_ports(std::size_t more) {
  port_total_ += more;
  if (port_total_ > kMostPorts) throw past_the_limit(kMostPorts, "port");
}

void Fabric::connect(PortRef a, PortRef b) {
  if (port(a).peer || port(b).peer) throw std::logic_error("a port cannot hold two cables");
  port(a).peer = b;
  port(b).peer = a;
}

std::vector<NodeId> Fabric::ids() const {
  std::vector<NodeId> all(nodes_.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<NodeId>(i);
  return all;
}

std::optional<NodeId> Fabric::find(Guid guid) const {
  const auto found = by_guid_.find(guid);
  return found == by_guid_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<PortRef> Fabric::ports_of(NodeId id) const {
  std::vector<PortRef> refs;
  refs.reserve(node(id).ports.size());
  for (unsigned i = node(id).is_switch() ? 0 : 1; i <= node(id).port_count(); ++i) {
    refs.push_back({id, static_cast<PortNumber>(i)});
  }
  return refs;
}

std::vector<Link> Fabric::links() const {
  std::vector<Link> all;
  for (const NodeId id : ids()) {
    for (const PortRef ref : ports_of(id)) {
      if (port(ref).peer && ref <= *port(ref).peer) all.push_back(link_at(ref));
    }
  }
  return all;
}

Link Fabric::link_at(PortRef ref) const {
  PortRef a = std::min(ref, port(ref).peer.value());
  PortRef b = std::max(ref, port(ref).peer.value());
  if (node(b.node).is_switch() && !node(a.node).is_switch()) std::swap(a, b);
  return {a, b,
          LinkRate{lower_known(port(a).rate.width, port(b).rate.width),
                   lower_known(port(a).rate.speed, port(b).rate.speed)}};
}

}  // namespace ibwarden
