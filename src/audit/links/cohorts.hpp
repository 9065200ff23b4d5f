#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden::audit {

// Links that would be expected to run at one rate.
struct Cohort {
  std::size_t id = 0;
  std::size_t size = 0;
  LinkRate usual;  // the commonest rate, and of equally common ones the fastest
  std::size_t at_usual = 0;
  LinkRate fastest;
  std::size_t at_fastest = 0;

  bool uniform() const { return size > 1 && at_usual == size; }
};

struct PlacedLink {
  Link link;
  std::string tiers;  // "leaf-spine"
  // Between the same tiers and the same models of device.
  Cohort wide;
  // Those of them whose hosts are named alike: "gpu07 mlx5_0" is with "gpu12 mlx5_0", but not with
  // "gpu07 mlx5_8" or "oss1 mlx5_0". Between switches it is the wide cohort.
  Cohort narrow;
  // Some uniform narrow cohort within the wide one runs at this link's rate.
  bool rate_is_established = false;
};

// Every link whose rate is known.
std::vector<PlacedLink> links_with_cohorts(const Fabric& fabric);

}  // namespace ibwarden::audit
