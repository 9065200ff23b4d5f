#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/arbitration.hpp"

namespace ibwarden::audit::tracing {

// What one port does with one SL.
struct Treatment {
  enum class Service : std::uint8_t { unknown, dropped, starved, low, high };

  VirtualLane lane{};
  std::bitset<kServiceLevels> levels;  // all that are on the lane
  Service service = Service::unknown;
  // The lane's share while every lane with an SL is busy. For a high-priority lane it is a share of
  // the link. For any other lane it is a share of what the high-priority lanes leave.
  std::optional<qos::Span> share;
  bool assumed = false;  // from the table of another input port

  bool is_served() const { return service != Service::dropped && service != Service::starved; }
};

// Nothing for a turn whose SL-to-VL table is not known.
std::vector<std::optional<Treatment>> treatments_at(const Snapshot& snapshot,
                                                    const std::vector<Turn>& turns,
                                                    ServiceLevel sl);

// For each hop, what the SL loses there that it has on the rest of the path; empty if nothing.
std::vector<std::string> demotions(const std::vector<std::optional<Treatment>>& path);

// A rule, and what happens to the SL, as in "stops: VL2 has no weight".
using Cause = std::pair<const Rule*, std::string>;

// `loss` is the hop's demotion. Nothing if all is well.
std::optional<Cause> cause_at(const std::optional<Treatment>& hop, const std::string& loss);

}  // namespace ibwarden::audit::tracing
