#pragma once

#include <span>
#include <string>

#include "ibwarden/fabric/plan.hpp"
#include "ibwarden/fabric/select.hpp"
#include "port_cell.hpp"

namespace ibwarden::audit {

// What one end of a planned cable is in the fabric.
struct PlannedEnd {
  enum class Kind : std::uint8_t { found, absent, blank, ambiguous, bad };

  Kind kind{};
  PortRef port;                        // if it was found
  std::span<const NodeId> candidates;  // if it was not: the nodes that may be meant
  std::string name;                    // if absent: the plan's name and port number
  std::optional<PortNumber> number;
  std::string trouble;  // unless it was found

  bool found() const { return kind == Kind::found; }
};

class PlanResolver {
 public:
  explicit PlanResolver(const Snapshot& snapshot);

  PlannedEnd resolve(const PlanRow::End& end) const;
  bool names_a_node(const std::string& cell) const { return !resolver_.names().find(cell).empty(); }
  // Whether the filled cells of a line are a cable's, and not a title's or a note's.
  bool reads_as_a_cable(const std::vector<std::string>& cells) const;

 private:
  std::optional<PortCell> port_cell_of(const PlanRow::End& end,
                                       std::span<const NodeId> nodes) const;
  std::optional<PortRef> port_in_one_cell(const PlanRow::End& end) const;

  const Fabric& fabric_;
  Resolver resolver_;
  bool knows_port_counts_;
};

}  // namespace ibwarden::audit
