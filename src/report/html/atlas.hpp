#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/fabric/tiers.hpp"
#include "verdicts.hpp"

namespace ibwarden::report {

// One of a finding's places, found in the fabric.
struct Mark {
  std::size_t finding = 0;  // its number on the page
  PortRef near_end;         // port 0 stands for the whole node
  std::optional<PortRef> far_end;
  std::string_view note;
};

// Where in a fabric the findings and the ports' verdicts are.
class Atlas {
 public:
  Atlas(const Fabric& fabric, std::span<const Finding* const> findings,
        std::span<const PortOutcome> outcomes = {});

  const Fabric& fabric() const { return fabric_; }
  unsigned tier_of(NodeId node) const { return tiers_.of(node); }
  const std::vector<Mark>& marks() const { return marks_; }
  // Null if the report gives no port a verdict.
  const PortGrades* grades() const { return grades_ ? &*grades_ : nullptr; }

  // Nothing for a node that only a plan or an older snapshot has.
  std::optional<PortRef> find(const PortPlace& place) const;
  // What names a node in the page's address: its GUID, and more if that is repeated.
  std::string key_of(NodeId node) const;
  // Of the findings at a node, or at the far end of a cable that they name. Info if there are none.
  Severity worst_at(NodeId node) const { return worst_.at(number(node)); }

 private:
  const Fabric& fabric_;
  Tiers tiers_;
  std::unordered_map<std::string, NodeId> repeats_;  // by GUID and name, but for a GUID's first
  std::vector<Mark> marks_;
  std::vector<Severity> worst_;
  std::optional<PortGrades> grades_;
};

}  // namespace ibwarden::report
