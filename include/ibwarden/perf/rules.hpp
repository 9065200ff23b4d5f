#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule perf_low_bandwidth = {
    "perf.low-bandwidth", Severity::warning,
    "Large messages reached less than 90% of what the slower adapter's link can carry. The usual "
    "causes are a PCIe slot with too few lanes, a degraded link on the path, other traffic, and "
    "memory on another NUMA node than the adapter's.",
    "compare LnkSta with LnkCap in 'lspci -vv' at both ends, and run 'ibwarden audit'"};

inline constexpr Rule perf_slow_reads = {
    "perf.slow-reads", Severity::warning,
    "Reads reached only about half the bandwidth of writes. They wait for flow control, or too few "
    "of them may be outstanding to cover the round trip.",
    "look for congestion, a lack of credits or missing PFC on the path from the server, and try "
    "more QPs"};

inline constexpr Rule perf_high_latency = {
    "perf.high-latency", Severity::warning,
    "A small message took longer than is usual for this kind of link and this number of switches. "
    "CPU power saving, a far NUMA node, a longer route and other traffic all add to it.",
    "set the CPU governor to performance, and measure again on idle hosts under one switch"};

inline constexpr Rule perf_regression = {
    "perf.regression", Severity::warning,
    "A result is worse than the baseline's, under the same conditions, by more than the tolerance. "
    "The usual causes are other load, a degraded link or PCIe slot, and a change of firmware or "
    "driver.",
    "run the test again; if the result is still worse, look at what has changed in firmware, "
    "cabling and load"};

inline constexpr Rule perf_failed = {
    "perf.failed", Severity::error,
    "Messages did not get through between two hosts, or did not arrive as they were sent. The "
    "usual causes are a port that is down, different partitions, and on RoCE a wrong GID index or "
    "MTU.",
    "check that both ports are active, in one subnet and partition, and on RoCE the GID index"};

inline constexpr std::array kPerfRules = {perf_low_bandwidth, perf_slow_reads, perf_high_latency,
                                          perf_regression, perf_failed};

}  // namespace ibwarden::rules
