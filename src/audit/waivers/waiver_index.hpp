#pragma once

#include <map>
#include <span>

#include "ibwarden/audit/waivers.hpp"
#include "ibwarden/fabric/select.hpp"

namespace ibwarden::audit {

// Finds the waivers of a fault. Waivers with the same scope share one entry, so that the time
// grows with the number of waivers and of faults, and not with their product.
class WaiverIndex {
 public:
  WaiverIndex(const Fabric& fabric, const std::vector<Waiver>& waivers,
              std::chrono::sys_days today);

  // Whether a current waiver covers one fault: a cable, a port, a node, or one with no place.
  bool waives(const std::string& rule, std::span<const Place> fault);
  // How many faults the waiver hid, or would have hidden had it not expired.
  std::size_t faults_under(const Waiver& waiver) const;

 private:
  // A waiver's node cell in lower case, and the one port that the cell itself may name.
  struct Cell {
    std::string words;
    std::optional<PortNumber> port;
  };
  struct Tally {
    bool is_current = false;
    std::size_t faults = 0;
  };
  // The node, the port, whether that was given by its cage, and the rule.
  using Scope = std::tuple<std::string, std::optional<PortNumber>, bool, std::string>;

  void learn(const Resolver& resolver, const Waiver& waiver);
  const std::vector<Cell>& cells_naming(const PortPlace& place);

  const Fabric& fabric_;
  std::map<Scope, Tally> tallies_;
  std::multimap<std::string, std::string> cells_by_name_;
  std::multimap<Guid, Cell> cells_by_node_;
  std::vector<std::string> globs_;
  std::map<std::pair<Guid, std::string>, std::vector<Cell>> cells_by_place_;
};

}  // namespace ibwarden::audit
