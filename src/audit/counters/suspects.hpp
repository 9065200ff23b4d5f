#pragma once

#include <map>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// The cables of one finding, the worst first. A cable is listed once, whichever ends are added.
class Suspects {
 public:
  explicit Suspects(const Fabric& fabric) : fabric_(fabric) {}

  void add(PortRef port, double badness, const std::string& note);

  // Says "3 links have `done`", or for one "a link has `done`: its note". Null if there are none.
  Finding* report(Report& report, const Rule& rule, std::string_view done) const;

 private:
  struct Entry {
    PortRef port;
    double badness;
    std::string note;
  };

  const Fabric& fabric_;
  std::map<PortRef, Entry> by_cable_;  // under its lower end
};

}  // namespace ibwarden::audit
