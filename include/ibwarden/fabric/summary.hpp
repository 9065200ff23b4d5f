#pragma once

#include "ibwarden/fabric/report.hpp"

namespace ibwarden {

namespace rules {
inline constexpr Rule scan_incomplete = {
    "scan.incomplete", Severity::error,
    "Part of the fabric was not seen, so the report says nothing about that part. On a live "
    "fabric, a node did not answer: it is rebooting, its firmware is stuck, its link is down or "
    "losing packets, or it requires an M_Key. In a file, the dump was cut short, the tool that "
    "made it timed out, or the file holds more than one dump.",
    "check that a subnet manager runs and that any nodes named here are up, and scan again; give "
    "the M_Key with -y if the subnet has one"};
}  // namespace rules

// {"switches", "adapters", "routers", "links", "rates"}, with the commonest rate first.
text::Json::Object summarize(const Fabric& fabric);

// "12 switches, 32 adapters, 64 links (63 at 4xEDR, 1 at 1xEDR)".
std::string describe(const Fabric& fabric);

// How every report on a snapshot starts: where it came from, its summary, what it could not
// check, and a scan.incomplete finding for each cause of its gaps.
Report report_on(const Snapshot& snapshot);

}  // namespace ibwarden
