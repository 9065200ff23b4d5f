#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule link_degraded = {
    "link.degraded", Severity::warning,
    "A link runs below the width or speed that both of its ends enable, or below the other links "
    "of "
    "its kind. The usual cause is a cable that is badly seated, dirty, bent or of a lower grade; "
    "sometimes a port was limited by hand. A job runs at the pace of its slowest link.",
    "reseat or replace the cable; if that does not help, compare both ports' enabled widths and "
    "speeds with ibportstate"};

inline constexpr Rule link_slow_group = {
    "link.slow-group", Severity::info,
    "All links of one kind run at the same rate, and it is below that of other links or of what "
    "their ports enable. That is usually by design, as with an older storage tier.",
    "nothing, if these were bought slower; otherwise check the grade of their cables"};

inline constexpr Rule link_errors = {
    "link.errors", Severity::warning,
    "A port has counted errors that come from its own cable: symbol errors, receive errors, error "
    "recoveries, link integrity errors or buffer overruns. The counts are totals since the "
    "counters "
    "were last cleared, and may be old. A saturated counter has stopped, so its true count is "
    "unknown.",
    "audit again in a few minutes; if the counts rise, clean, reseat or replace the cable"};

inline constexpr Rule link_flapping = {
    "link.flapping", Severity::warning,
    "Both ends of a link have counted it going down several times. A host's reboot shows only at "
    "the switch, because the adapter's counter starts again. Weak optics are the usual cause.",
    "audit again in a few minutes; if the counts rise, replace the cable"};

inline constexpr Rule link_counters = {
    "link.counters", Severity::info,
    "A port has counts that do not point at its own cable: a few errors, links that went down at a "
    "reboot, packets discarded under congestion or a change of routes, packets that were damaged "
    "on "
    "an earlier hop, partition violations or dropped management packets.",
    "nothing, unless they rise while jobs are slow"};

inline constexpr Rule link_inactive = {
    "link.inactive", Severity::warning,
    "A link has trained, but it is in the state Init or Armed and carries no data. No subnet "
    "manager "
    "runs, or it has not swept yet, or it could not configure the port.",
    "check that a subnet manager runs, with sminfo, and read its log"};

inline constexpr Rule topology_no_links = {
    "topology.no-links", Severity::error,
    "The scan found no cable, because the local port is down. It says nothing about the fabric.",
    "check the local port's cable, or choose another port with -C and -P"};

inline constexpr Rule topology_duplicate_guid = {
    "topology.duplicate-guid", Severity::error,
    "Several nodes or ports have one GUID, usually after a firmware image was copied. A subnet "
    "manager "
    "cannot tell them apart, and may stop or leave them down.",
    "burn the GUID on its label back into each device"};

inline constexpr Rule topology_duplicate_lid = {
    "topology.duplicate-lid", Severity::error,
    "Several ports answer to one LID, so only one of them gets its traffic. Two subnets were "
    "joined, "
    "or two managers are master.",
    "make sure that one subnet manager is master, and let it sweep"};

inline constexpr std::array kAuditRules = {
    link_degraded,     link_slow_group,         link_errors,
    link_flapping,     link_counters,           link_inactive,
    topology_no_links, topology_duplicate_guid, topology_duplicate_lid};

}  // namespace ibwarden::rules
