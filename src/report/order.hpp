#pragma once

#include <algorithm>
#include <vector>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::report {

// Findings of equal severity keep the order in which the checks reported them.
inline std::vector<const Finding*> worst_first(const Report& report) {
  std::vector<const Finding*> ordered;
  ordered.reserve(report.findings.size());
  for (const Finding& finding : report.findings) ordered.push_back(&finding);
  std::ranges::stable_sort(ordered, std::greater(), &Finding::severity);
  return ordered;
}

}  // namespace ibwarden::report
