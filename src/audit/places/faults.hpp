#pragma once

#include <algorithm>
#include <initializer_list>
#include <map>
#include <span>

#include "ibwarden/fabric/report.hpp"

// One finding may list many faults. These helpers split it into faults, and look its places up in a
// fabric.
namespace ibwarden::audit {

// A port or node, with the cable's far end and the lines of files that follow it.
struct Fault {
  std::span<const Place> places;
  const PortPlace* near_end = nullptr;  // null if it names no node
  const PortPlace* far_end = nullptr;

  std::vector<const PortPlace*> ends() const;
  // Copies the places, and returns the copy of the near end, if there is one.
  PortPlace* append_to(Places& others) const;
};

// A finding without places is one fault.
std::vector<Fault> faults_among(std::span<const Place> places);

// A warning or an error, or information on a link that may be missing.
bool is_a_fault(const Finding& finding);

void add_to_note(PortPlace& place, std::string_view words);

inline bool is_one_of(std::string_view rule, std::initializer_list<Rule> rules) {
  return std::ranges::find(rules, rule, &Rule::name) != rules.end();
}

// The places may be those of another reading, or of a plan. The fabric must outlive this.
class PlaceFinder {
 public:
  explicit PlaceFinder(const Fabric& fabric);

  // Hardware that was replaced has another GUID, so a name that only one node has will do.
  std::optional<NodeId> node(const PortPlace& place) const;
  // Returns nothing if the port is not found, or if the place is a whole node.
  std::optional<PortRef> port(const PortPlace& place) const;

 private:
  const Fabric& fabric_;
  std::multimap<std::string, NodeId> by_name_;
};

}  // namespace ibwarden::audit
