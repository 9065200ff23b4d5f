#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "drawn_fabric.hpp"
#include "ibwarden/fabric/tiers.hpp"
#include "spots.hpp"
#include "verdicts.hpp"

namespace ibwarden::report {

// One of a finding's places, found in the fabric.
struct Mark {
  std::size_t finding = 0;  // its number on the page
  PortRef near_end;         // port 0 stands for the whole node
  std::optional<PortRef> far_end;
  std::string_view note;
  bool is_lacking = false;  // similar switches have this cable; no port is known
};

// Where in a fabric the findings and the ports' verdicts are.
class Atlas {
 public:
  Atlas(const Fabric& seen, std::span<const Finding* const> findings,
        std::span<const PortOutcome> outcomes = {}, std::span<const KnownCable> known = {});

  // With the nodes that are gone, and the cables that are missing.
  const Fabric& fabric() const { return drawn_.fabric(); }
  bool is_gone(NodeId node) const { return drawn_.is_gone(node); }
  const std::map<PortRef, std::string>& missing() const { return drawn_.missing(); }
  unsigned tier_of(NodeId node) const { return tiers_.of(node); }
  const std::vector<Mark>& marks() const { return marks_; }
  // Null if the report gives no port a verdict.
  const PortGrades* grades() const { return grades_ ? &*grades_ : nullptr; }

  // A place on a whole host is found at an adapter that is gone, if the host has one.
  std::optional<PortRef> find(const PortPlace& place) const;
  bool is_a_whole_host(const PortPlace& place) const;
  // What names a node in the page's address: its GUID, and more if that is 0 or repeated.
  std::string key_of(NodeId id) const;
  // Of the findings at a node, or at the far end of a cable that they name. Info if there are none.
  // A cable to a node that is gone counts only there.
  Severity worst_at(NodeId node) const { return worst_.at(number(node)); }
  // Whether the node's only findings are about its host as a whole, and so do not blame this
  // adapter.
  bool stands_for_its_host(NodeId node) const {
    return worst_at(node) != Severity::info && !is_gone(node) &&
           !has_own_findings_.at(number(node));
  }

 private:
  void add_marks(std::size_t finding, Severity severity, const Spot& spot);

  DrawnFabric drawn_;
  Tiers tiers_;
  std::unordered_map<std::string, NodeId> hosts_;  // an adapter of each
  std::vector<Mark> marks_;
  std::vector<Severity> worst_;
  std::vector<bool> has_own_findings_;
  std::optional<PortGrades> grades_;
};

}  // namespace ibwarden::report
