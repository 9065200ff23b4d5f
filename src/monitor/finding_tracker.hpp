#pragma once

#include <map>
#include <set>

#include "ibwarden/monitor/links.hpp"

namespace ibwarden::monitor {

// Tells which warnings and errors are new or gone, from one sweep's report to the next.
class FindingTracker {
 public:
  struct Raised {
    const Finding* finding;
    const PortPlace* place;  // the finding's first new place, or null
  };
  struct Turnover {
    std::vector<Raised> raised;        // findings with a new rule or a new place
    std::vector<std::string> cleared;  // rules
  };

  // The rule was raised in an earlier run, at places that are no longer known.
  void assume_raised(const std::string& rule) { raised_[rule] = std::nullopt; }
  Turnover update(const Report& report);

 private:
  std::map<std::string, std::optional<std::set<PortKey>>> raised_;
};

}  // namespace ibwarden::monitor
