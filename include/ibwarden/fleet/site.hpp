#pragma once

#include <string_view>
#include <vector>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/rounds/map.hpp"
#include "ibwarden/verify/rig.hpp"

// The adapters that a list of hosts stands for.
namespace ibwarden::fleet {

struct Site {
  const Snapshot* snapshot = nullptr;  // null where there is no subnet to read, as on RoCE
  std::vector<PortRef> adapters;       // with a snapshot
  std::vector<rounds::LoneAdapter> lone_adapters;  // without
  std::vector<std::size_t> places;                 // each lone adapter's index in the rig
  std::vector<verify::WantedHost> hosts;
  bool is_whole_fabric = false;
  std::vector<verify::Absentee> absentees;
  std::vector<std::string> notes;
  std::vector<NotChecked> not_checked;
  std::vector<NotChecked> blind_spots;
};

enum class Traffic : std::uint8_t { real, simulated };

// For real traffic, "all" leaves out the managers' hosts, and adapters that name no host.
// The snapshot must outlive the site. Throws Error if no adapter is left.
Site site_in(const Snapshot& snapshot, std::string_view list, Traffic traffic);

// Where there is no subnet to read. Until the agents tell, each name is taken for one adapter.
// Throws Error.
Site site_without_subnet(std::string_view list);
// Takes the adapters that the agents found. Throws Error if one's rate is not known.
void take_adapters(Site& site, const verify::Rig& rig, std::optional<double> link_rate);

}  // namespace ibwarden::fleet
