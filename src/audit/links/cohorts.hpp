#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden::audit {

// The links between the same tiers and the same models of device.
struct Cohort {
  std::string tiers;        // "leaf-spine"
  bool has_models = false;  // a port list and iblinkinfo give none
  std::size_t size = 0;
  std::vector<std::pair<LinkRate, std::size_t>> rates;  // and how many links run at each
  LinkRate fastest;

  std::size_t count_at(LinkRate rate) const;
};

// A device's kind is its model, or, if the model is not known, the group of devices with similar
// names.
struct PlacedLink {
  Link link;
  std::size_t cohort = 0;
  // Both ends' kinds have a cable at this width or more, and at this speed or more.
  LinkRate proven;
  Speed fastest_end = Speed::unknown;  // of the faster of the two kinds
  // Its host is the only one of its kind, and no kind with several hosts has this rate as its best.
  bool is_lone_host = false;
};

struct PlacedLinks {
  std::vector<PlacedLink> links;  // those whose width is known
  std::vector<Cohort> cohorts;

  const Cohort& cohort_of(const PlacedLink& placed) const { return cohorts[placed.cohort]; }
};

PlacedLinks place_links(const Fabric& fabric);

}  // namespace ibwarden::audit
