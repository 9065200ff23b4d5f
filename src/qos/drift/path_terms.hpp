#pragma once

#include <set>
#include <string>
#include <vector>

#include "ibwarden/qos/drift.hpp"
#include "ibwarden/qos/opensm/paths.hpp"

namespace ibwarden::qos::drift {

// One thing in an answer, as in "an MTU of 1024" and "4096".
struct Mismatch {
  std::string found;
  std::string wanted;

  auto operator<=>(const Mismatch&) const = default;
};

// Judges what a path record gives beside the SL. Its MTU and rate are the least along the route.
// The route is not read, so a path may or may not cross the weakest link between switches.
class TermJudge {
 public:
  TermJudge(const Intent& intent, const Snapshot& snapshot, const opensm::PathModel& model);

  std::vector<Mismatch> judge(const PathAnswer& answer, const opensm::PathPrediction& path);
  // Lists as not checked whatever the answers so far could not settle.
  void add_doubts(Report& report) const;

 private:
  // The MTU in bytes, and the rate in Gb/s.
  struct Capacity {
    unsigned mtu = UINT32_MAX;
    unsigned rate = UINT32_MAX;
    Widths newer_than_hdr;  // the widths of such links

    void narrow_to(const Fabric& fabric, PortRef port);
  };

  void find_lifetime(const opensm::PathModel& model);
  void judge_capacity(const PathAnswer& answer, const opensm::Level* level,
                      std::vector<Mismatch>& mismatches);

  const Intent& intent_;
  const Snapshot& snapshot_;
  Capacity weakest_trunk_;
  // The highest rate of any answer, if the files hold back the newer codes.
  unsigned ceiling_ = UINT32_MAX;
  unsigned lifetime_ = 0;  // of a path whose level sets none
  std::size_t without_terms_ = 0;
  std::set<std::string> maybe_limits_;
};

}  // namespace ibwarden::qos::drift
