#pragma once

#include <memory>
#include <optional>
#include <string>

#include "arguments.hpp"
#include "ibwarden/fleet/campaign.hpp"
#include "ibwarden/sweep/inquiry.hpp"

namespace ibwarden::cli {

// What a test of many hosts knows of their subnet: --from, the live one, or as on RoCE nothing.
class FleetFabric {
 public:
  // Reads no more than the options call for.
  FleetFabric(const Arguments& arguments, std::string list, fleet::Purpose purpose);

  const Snapshot* snapshot() const { return snapshot_ ? &*snapshot_ : nullptr; }
  fleet::Site site() const;
  // Empty unless this host is on that subnet. It refers to this object.
  fleet::ReadSent counters();

 private:
  void read_live(fleet::Purpose purpose);
  void reach_live_subnet(fleet::Purpose purpose);
  std::vector<std::optional<std::uint64_t>> bytes_sent(const std::vector<PortRef>& ports);

  const Arguments& arguments_;
  std::string list_;
  std::optional<Snapshot> snapshot_;
  std::unique_ptr<mad::Transport> transport_;
  std::optional<Snapshot> live_;  // without tables, for asking about counters
  bool tables_are_stored_ = false;
};

}  // namespace ibwarden::cli
