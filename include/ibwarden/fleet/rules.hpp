#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule verify_wrong_table = {
    "verify.wrong-table", Severity::error,
    "A port's QoS tables differ from the policy. Traffic did not show the fault, because no flows "
    "could be made to compete at the port, or the port's test was inconclusive, or the flows "
    "entered the switch by input ports whose tables are right.",
    "run 'ibwarden qos check', which says what is wrong and how to repair it"};

inline constexpr Rule verify_unread_table = {
    "verify.unread-table", Severity::warning,
    "Traffic could not prove a port, and its tables were not read either, so nothing is known of "
    "it. The snapshot lacks them, the port did not answer, or the switch is an Ethernet one.",
    "if you gave --from, leave it out or take that snapshot with --qos; otherwise find the silent "
    "port with 'ibwarden audit'; listing more hosts also lets traffic test more ports"};

inline constexpr Rule verify_no_partner = {
    "verify.no-partner", Severity::warning,
    "An adapter in the list was not tested, because it cannot talk to any other adapter in the "
    "list. Either they have no common partition in which one of the two is a full member, or the "
    "routes to the adapter are broken.",
    "list another host of its partition too, or leave it out"};

inline constexpr std::string_view kSlowAdapter =
    "An adapter moved less than 90% of its link's rate, even with partner adapters that are known "
    "to be fast. It was as slow in loopback, where no cable is used, unless the finding says "
    "otherwise. Usually it is in a narrow or old PCIe slot.";
inline constexpr std::string_view kSlowAdapterFix =
    "run 'ibwarden host check' on that host, which compares the slot with the adapter";
inline constexpr std::string_view kSlowLink =
    "A link carried less than 90% of its rate between adapters that are fast over other links. Or "
    "it came up with lost lanes, or at a lower rate than other links between the same models of "
    "device. Usually the cable or a module is failing, and packets are sent again.";
inline constexpr std::string_view kSlowLinkFix =
    "look at its counters with 'ibwarden audit --sample 10s --cables'; reseat or replace the cable";
inline constexpr std::string_view kAbsentHost =
    "A host or an adapter did not join the test, or dropped out of it. It is down, cannot be "
    "logged in to, lacks ibwarden, or is not on the fabric. Only the tests that needed it are "
    "missing.";
inline constexpr std::string_view kAbsentHostFix = "bring it back and run again, or leave it out";

inline constexpr Rule verify_slow_adapter = {"verify.slow-adapter", Severity::error, kSlowAdapter,
                                             kSlowAdapterFix};
inline constexpr Rule perf_slow_adapter = {"perf.slow-adapter", Severity::error, kSlowAdapter,
                                           kSlowAdapterFix};
inline constexpr Rule verify_slow_link = {"verify.slow-link", Severity::error, kSlowLink,
                                          kSlowLinkFix};
inline constexpr Rule perf_slow_link = {"perf.slow-link", Severity::error, kSlowLink, kSlowLinkFix};
inline constexpr Rule verify_absent_host = {"verify.absent-host", Severity::warning, kAbsentHost,
                                            kAbsentHostFix};
inline constexpr Rule perf_absent_host = {"perf.absent-host", Severity::warning, kAbsentHost,
                                          kAbsentHostFix};

inline constexpr Rule perf_unsteady = {
    "perf.unsteady", Severity::warning,
    "Traffic between two adapters was slow, although every port on its route was fast in another "
    "round. The fault comes and goes, other traffic got in the way, or a host's adapters share a "
    "PCIe link that cannot serve them all at once.",
    "scan again; if the same hosts come up, run 'ibwarden host check' on them"};

inline constexpr Rule perf_not_measured = {
    "perf.not-measured", Severity::warning,
    "A port was not shown to reach its rate, and no slow adapter or link explains that. Either its "
    "adapter may not talk to any other in the list, its tests were disturbed, or adaptive routing "
    "kept the scan from directing flows through the port.",
    "remove the cause that the finding gives, and scan again"};

inline constexpr std::array kFleetRules = {
    verify_wrong_table, verify_unread_table, verify_no_partner, verify_slow_adapter,
    verify_slow_link,   verify_absent_host,  perf_slow_adapter, perf_slow_link,
    perf_absent_host,   perf_unsteady,       perf_not_measured};

}  // namespace ibwarden::rules
