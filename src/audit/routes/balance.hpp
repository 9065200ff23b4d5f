#pragma once

#include "routes/network.hpp"

namespace ibwarden::audit::routes {

// Counts what each channel carries to hosts, and compares ports that could stand in for each other.
class Balance {
 public:
  struct Load {
    std::uint64_t entries = 0;  // in the table
    std::uint64_t lids = 0;     // the entries that some host's packets really use
    std::uint64_t routes = 0;
  };

  explicit Balance(const Network& network) : network_(network), loads_(network.channels.size()) {}

  void add(const RouteTree& tree);
  // Where routes are lost, the traffic is uneven for that reason, and only tables are judged.
  void report_to(Report& report, bool all_delivered) const;

 private:
  const Network& network_;
  std::vector<Load> loads_;
};

}  // namespace ibwarden::audit::routes
