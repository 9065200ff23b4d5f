#include "places/faults.hpp"

#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/names.hpp"

namespace ibwarden::audit {

std::vector<const PortPlace*> Fault::ends() const {
  std::vector<const PortPlace*> known = {near_end, far_end};
  std::erase(known, nullptr);
  return known;
}

PortPlace* Fault::append_to(Places& others) const {
  const auto first = others.insert(others.end(), places.begin(), places.end());
  const auto is_port = [](const Place& place) { return std::holds_alternative<PortPlace>(place); };
  const auto copy = std::find_if(first, others.end(), is_port);
  return copy == others.end() ? nullptr : &std::get<PortPlace>(*copy);
}

std::vector<Fault> faults_among(std::span<const Place> places) {
  std::vector<Fault> faults(1);
  std::size_t start = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto* port = std::get_if<PortPlace>(&places[i]);
    if (port == nullptr) continue;
    if (port->far_end) {
      faults.back().far_end = port;
      continue;
    }
    if (faults.back().near_end != nullptr) {
      faults.back().places = places.subspan(start, i - start);
      faults.emplace_back();
      start = i;
    }
    faults.back().near_end = port;
  }
  faults.back().places = places.subspan(start);
  return faults;
}

bool is_a_fault(const Finding& finding) {
  return finding.severity != Severity::info ||
         is_one_of(finding.rule, {rules::topology_missing_adapter, rules::link_untrained});
}

void add_to_note(PortPlace& place, std::string_view words) {
  if (!place.note.empty() && !words.empty()) place.note += "; ";
  place.note += words;
}

PlaceFinder::PlaceFinder(const Fabric& fabric) : fabric_(fabric) {
  for (const NodeId id : fabric.ids()) {
    if (has_own_name(fabric.node(id))) by_name_.emplace(fabric.node(id).name(), id);
  }
}

std::optional<NodeId> PlaceFinder::node(const PortPlace& place) const {
  const auto by_guid = place.guid == Guid{} ? std::nullopt : fabric_.find(place.guid);
  if (by_guid && fabric_.node(*by_guid).name() == place.node) return by_guid;
  const auto [first, last] = by_name_.equal_range(place.node);
  return first != last && std::next(first) == last ? first->second : by_guid;
}

std::optional<PortRef> PlaceFinder::port(const PortPlace& place) const {
  const auto id = node(place);
  if (!id || !place.port || place.port == kManagementPort) return std::nullopt;
  if (!fabric_.node(*id).has_port(*place.port)) return std::nullopt;
  return PortRef{*id, *place.port};
}

}  // namespace ibwarden::audit
