#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule verify_share = {
    "verify.share", Severity::error,
    "On a saturated link, a class got a part of the bandwidth that is further from its share than "
    "the tolerance. If parts follow the number of QPs, the classes wait in one queue. If they hold "
    "steady, the port has other weights than the policy.",
    "compare the contended port's tables with the policy ('ibwarden qos check'); on RoCE, compare "
    "its DSCP map and ETS weights"};

inline constexpr Rule verify_latency = {
    "verify.latency", Severity::error,
    "On a saturated link, a class's 64-byte reads took longer than its bound, or a high-priority "
    "class waited as long as the bulk traffic did. It usually shares a lane or queue with that "
    "traffic, or its lane is not in the high-priority table.",
    "give the class a lane of its own with high priority ('ibwarden qos check' shows what it has)"};

inline constexpr Rule verify_no_traffic = {
    "verify.no-traffic", Severity::error,
    "A class carried nothing, or less than its paced rate, where other classes got through. A port "
    "on the path, in either direction, maps its SL to VL15 or to a lane that has no weight.",
    "find the port that drops or starves this SL with 'ibwarden qos check'"};

inline constexpr Rule verify_not_saturated = {
    "verify.not-saturated", Severity::warning,
    "The traffic did not fill the link, so the port never had to choose between classes, and "
    "shares and latency prove nothing. The senders are too slow for the link, the path is slower "
    "than the rate that was assumed, or the rate that was given is not the bottleneck's.",
    "add senders; or, if something on the path is slower than the adapters, give its rate with "
    "--link-rate"};

inline constexpr Rule verify_short_of_cpu = {
    "verify.short-of-cpu", Severity::warning,
    "A sender let a class's queues run empty, or started late. Shares then show its scheduler and "
    "not the port, and latency looks better than it is. Usually the host has too few CPUs, or "
    "other work on them.",
    "run on idle hosts, with three CPUs or more for each agent"};

inline constexpr Rule verify_other_traffic = {
    "verify.other-traffic", Severity::warning,
    "An adapter's counters show traffic that was not the test's. It takes bandwidth from "
    "whichever class it travels in. Usually a job or a file system is using the host.",
    "run when the hosts and the contended port are otherwise idle"};

inline constexpr Rule verify_weak_class = {
    "verify.weak-class", Severity::warning,
    "Even alone, a class could not send enough to claim its share, so a low share is not the "
    "port's doing. Its workload has small messages, shallow queues or many reads, or a rate limit "
    "holds it back.",
    "give more QPs with --qps, add senders, or deepen the class's workload"};

inline constexpr Rule verify_uncertain = {
    "verify.uncertain", Severity::warning,
    "A measurement's 95% confidence interval lies on both sides of its limit. Usually the run was "
    "too short, or the true value is close to the limit.",
    "measure for longer with --window"};

inline constexpr Rule verify_interrupted = {
    "verify.interrupted", Severity::warning,
    "The run stopped before its last phase, because an agent died or hung, or a QP failed.",
    "mend the cause, and run again"};

inline constexpr Rule verify_scope = {
    "verify.scope", Severity::info,
    "A run tests only the port where its flows compete. With one sender that is the sender's own "
    "adapter, and every switch could be without QoS.",
    "to test a switch port, use senders whose routes meet there; --from SNAPSHOT --contend PORT "
    "suggests some"};

inline constexpr Rule verify_dead_sl = {
    "verify.dead-sl", Severity::info,
    "An SL carried nothing between two hosts. That is harmless unless a program uses it. Usually "
    "it is mapped to VL15, or to a lane with no weight.",
    "map the SL to a lane that has a weight, if it is to be used"};

inline constexpr std::array kVerifyRules = {
    verify_share,        verify_latency,       verify_no_traffic, verify_not_saturated,
    verify_short_of_cpu, verify_other_traffic, verify_weak_class, verify_uncertain,
    verify_interrupted,  verify_scope,         verify_dead_sl};

}  // namespace ibwarden::rules
