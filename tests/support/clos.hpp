#pragma once

#include "support/builder.hpp"

namespace ibwarden::testing {

// A fat tree of any small shape: "leaf1"..., "spine1"..., "core1"..., and "gpu1 mlx5_0"....
struct Clos {
  unsigned pods = 1;    // with more, each spine has a cable to each of its cores
  unsigned leaves = 2;  // of a pod, as is the next
  unsigned spines = 2;
  unsigned cores = 1;  // for each place of a spine in its pod
  unsigned hosts = 3;  // on the first ports of each leaf
  unsigned rails = 1;  // so many leaves in a row have one adapter each of the same hosts
  const char* host_rate = "4xEDR";
  const char* trunk_rate = "4xEDR";
};

// With routes. The local port is the first host's.
Builder clos(const Clos& shape);

}  // namespace ibwarden::testing
