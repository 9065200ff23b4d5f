#pragma once

#include "ibwarden/host/cluster.hpp"

namespace ibwarden::host {

// What a host printed, and the likeliest reason in case the output is not a report.
struct Answer {
  std::string output;
  std::string trouble;
};

// Asks several hosts at a time, and hands each answer over as it comes, with its host's index.
void gather(const ClusterRequest& request, const std::function<void(std::size_t, Answer)>& take);

}  // namespace ibwarden::host
