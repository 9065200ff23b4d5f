#include "ibwarden/monitor/links.hpp"

namespace ibwarden::monitor {
namespace {

// What one end shows about a link that the sweep did not cross. A later value outweighs an earlier
// one.
enum class Evidence : std::uint8_t { none, down, leads_elsewhere };

Evidence evidence_at(const Fabric& fabric, PortKey end) {
  const auto ref = find_port(fabric, end);
  if (!ref) return Evidence::none;
  const Port& port = fabric.port(*ref);
  if (port.peer) return Evidence::leads_elsewhere;
  // A port that is up and has no peer has a neighbour that did not answer.
  return port.state == PortState::down ? Evidence::down : Evidence::none;
}

Link in_key_order(const Fabric& fabric, Link link) {
  const auto rank = [&](PortRef end) {
    return std::pair(!fabric.node(end.node).is_switch(), key_of(fabric, end));
  };
  if (rank(link.b) < rank(link.a)) std::swap(link.a, link.b);
  return link;
}

// A node that dies during a sweep may give no description, and then keeps its previous name.
void learn_name(const Fabric& fabric, NodeId id, std::string& name, std::string& host) {
  const Node& node = fabric.node(id);
  if (!name.empty() && node.description.empty() && node.alias.empty()) return;
  name = node.name();
  host = place_of(fabric, id).host;
}

}  // namespace

PortKey key_of(const Fabric& fabric, PortRef port) {
  return {fabric.node(port.node).guid, port.port};
}

std::optional<PortRef> find_port(const Fabric& fabric, PortKey key) {
  const auto node = fabric.find(key.node);
  if (!node || !fabric.node(*node).has_port(key.port)) return std::nullopt;
  return PortRef{*node, key.port};
}

LinkKey key_of(const Fabric& fabric, const Link& link) {
  const Link ordered = in_key_order(fabric, link);
  return {key_of(fabric, ordered.a), key_of(fabric, ordered.b)};
}

void KnownLink::add_to(Places& places, std::string note) const {
  places.emplace_back(
      PortPlace{name_a, key.first.node, key.first.port, false, std::move(note), host_a});
  places.emplace_back(PortPlace{name_b, key.second.node, key.second.port, true, "", host_b});
}

void LinkBook::note_present(const Fabric& fabric, const Link& link, Time now,
                            std::vector<LinkChange>& changes) {
  const LinkKey key = {key_of(fabric, link.a), key_of(fabric, link.b)};
  const auto [entry, is_new] = links_.try_emplace(key);
  KnownLink& known = entry->second;
  const bool other_rate = link.rate.known() && known.rate != link.rate;
  std::optional<LinkChange> change;
  if (is_new || !known.up || other_rate) {
    using enum LinkChange::Kind;
    change = {is_new ? first_seen : known.up ? rate_changed : came_up, known};
    known.since = now;
  }
  known.key = key;
  learn_name(fabric, link.a.node, known.name_a, known.host_a);
  learn_name(fabric, link.b.node, known.name_b, known.host_b);
  known.between_switches = fabric.node(link.b.node).is_switch();
  known.up = known.in_sight = true;
  known.last_up = now;
  known.missing_since.reset();
  if (other_rate) known.rate = link.rate;
  if (change) changes.push_back({change->kind, change->before, known});
}

std::vector<LinkChange> LinkBook::update(const Fabric& fabric, Time now) {
  std::vector<LinkChange> changes;
  for (auto& [key, known] : links_) known.in_sight = false;
  for (const Link& link : fabric.links()) {
    note_present(fabric, in_key_order(fabric, link), now, changes);
  }
  for (auto& [key, known] : links_) {
    if (known.in_sight) continue;
    if (!known.missing_since) known.missing_since = now;
    const Evidence evidence =
        std::max(evidence_at(fabric, key.first), evidence_at(fabric, key.second));
    if (evidence == Evidence::leads_elsewhere) {
      changes.push_back({LinkChange::Kind::recabled, known, known});
    }
    known.in_sight = evidence == Evidence::down;
    if (!known.in_sight || !known.up) continue;
    const KnownLink before = known;
    known.up = false;
    known.since = now;
    changes.push_back({LinkChange::Kind::went_down, before, known});
  }
  for (const LinkChange& change : changes) {
    if (change.kind == LinkChange::Kind::recabled) links_.erase(change.before.key);
  }
  return changes;
}

void LinkBook::forget_missing_since(Time time) {
  std::erase_if(links_, [&](const auto& entry) {
    return entry.second.missing_since && *entry.second.missing_since <= time;
  });
}

}  // namespace ibwarden::monitor
