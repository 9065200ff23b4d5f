#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::report {

// What the map shows for one output port, or for many, from best to worst. Only a group of ports
// can be `partial`: some passed, and the others were not tested.
enum class Grade : std::uint8_t {
  pass,
  partial,
  untested,
  planned,
  unprovable,
  inconclusive,
  fail
};

struct GradeLook {
  std::string_view name;  // in assets/verdicts.css
  std::string_view sign;
  std::string_view words;
};

inline constexpr std::array<GradeLook, 7> kGradeLooks = {{{"pass", "\u2713", "pass"},
                                                          {"partial", "\u25d0", "partly tested"},
                                                          {"untested", "\u2013", "not tested"},
                                                          {"planned", "\u25cb", "planned"},
                                                          {"unprovable", "\u2298", "unprovable"},
                                                          {"inconclusive", "?", "inconclusive"},
                                                          {"fail", "\u2715", "fail"}}};

inline const GradeLook& look_of(Grade grade) { return kGradeLooks.at(number(grade)); }

// How many ports have each grade.
class GradeCounts {
 public:
  void add(Grade grade) { ++counts_.at(number(grade)); }
  std::size_t of(Grade grade) const { return counts_.at(number(grade)); }
  // A pass only if there are ports, and all of them passed.
  Grade worst() const;

 private:
  std::array<std::size_t, kGradeLooks.size()> counts_{};
};

// Where in a fabric a report's port outcomes are.
class PortGrades {
 public:
  PortGrades(const Fabric& fabric, std::span<const PortOutcome> outcomes);

  // Nothing for a port that has no outcome and nothing to test, such as an empty one.
  std::optional<Grade> at(PortRef port) const {
    return grades_.at(number(port.node)).at(number(port.port));
  }
  // Counts a node's own ports. For a switch, also counts the ports of the adapters shown in its
  // box.
  GradeCounts in_box(NodeId node) const;
  // The worst at either end of a node's cables.
  Grade around(NodeId node) const;

  // Counts every port, and also the outcomes that could not be placed on the map.
  const GradeCounts& totals() const { return totals_; }
  // Outcomes for a port that the fabric lacks, or for a GUID that several nodes have.
  std::size_t unplaced() const { return unplaced_; }

 private:
  const Fabric& fabric_;
  std::vector<std::vector<std::optional<Grade>>> grades_;  // by node and port
  GradeCounts totals_;
  std::size_t unplaced_ = 0;
};

}  // namespace ibwarden::report
