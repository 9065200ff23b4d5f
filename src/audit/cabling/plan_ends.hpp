#pragma once

#include <span>
#include <string>

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/plan.hpp"

namespace ibwarden::audit {

// What one end of a planned cable is in the fabric.
struct PlannedEnd {
  enum class Kind : std::uint8_t { found, absent, blank, ambiguous, bad };

  Kind kind{};
  PortRef port;                        // if it was found
  std::span<const NodeId> candidates;  // if it was not: the nodes that may be meant
  std::string name;                    // if it is absent: as the plan has it, as is the next
  std::optional<PortNumber> number;
  std::string trouble;  // unless it was found

  bool found() const { return kind == Kind::found; }
};

class PlanResolver {
 public:
  explicit PlanResolver(const Snapshot& snapshot);

  PlannedEnd resolve(const PlanRow::End& end) const;

 private:
  const Fabric& fabric_;
  NameIndex names_;
  bool knows_port_counts_;
};

}  // namespace ibwarden::audit
