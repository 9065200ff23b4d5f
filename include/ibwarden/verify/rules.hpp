#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule verify_share = {
    "verify.share", Severity::error,
    "On a saturated link, a class's bandwidth differed from its share in the policy by more than "
    "the tolerance, or the class got under a tenth of its share. If the measured shares follow the "
    "number of senders or QPs, the classes wait in one queue. If the shares hold steady, the port "
    "has other weights than the policy. If only one sender's shares are wrong, the fault is on "
    "that sender's route.",
    "compare the contended port's tables with the policy ('ibwarden qos check'); on RoCE, compare "
    "its DSCP map and ETS weights"};

inline constexpr Rule verify_shared_lane = {
    "verify.shared-lane", Severity::error,
    "While one class filled the link, the probes of a quiet class waited in its queue. The two "
    "classes have about equal shares, so their bandwidth looks right, but congestion in either "
    "class also delays the other.",
    "find the port that maps both SLs to one lane with 'ibwarden qos check'; on RoCE, compare the "
    "ports' DSCP maps"};

inline constexpr Rule verify_forced_class = {
    "verify.forced-class", Severity::error,
    "A host's driver overrides the traffic class of every QP, so all classes from it travel in one "
    "queue. NVIDIA's driver does that when tc/PORT/traffic_class has a global value. This is only "
    "a warning if every share and latency bound still held.",
    "write -1 to /sys/class/infiniband/DEVICE/tc/PORT/traffic_class on that host"};

inline constexpr Rule verify_slow_host = {
    "verify.slow-host", Severity::warning,
    "A host seems slower than its link. A slow receiver gives every lane the same number of "
    "credits, and a slow sender serves its QPs in turn. Either makes the shares equal, whatever "
    "the arbitration weights are. Usually the adapter is in a narrow or old PCIe slot, or a link "
    "runs below its rate.",
    "run 'ibwarden host check' on that host, or test with another host"};

inline constexpr Rule verify_retransmissions = {
    "verify.retransmissions", Severity::warning,
    "Packets were lost, and sent again. The test counts such data only once, so the measured "
    "shares do not show how the port divides its bandwidth. On RoCE, the usual cause is that some "
    "port has no PFC for a class that the test sends at full speed.",
    "turn PFC on for the policy's lossless classes on every port; list only classes that have PFC "
    "under 'roce: lossless:', so that the test limits the rate of the others"};

inline constexpr Rule verify_unfelt_flaw = {
    "verify.unfelt-flaw", Severity::warning,
    "The QoS tables of a port on the route of the traffic, or of its replies, differ from the "
    "policy, but the test's traffic did not prove a fault. The tables matter only where a queue "
    "forms. Other traffic may form a queue at that port, and will then not be treated as the "
    "policy says.",
    "see what is wrong with 'ibwarden qos check', or take a new snapshot if the port was repaired"};

inline constexpr Rule verify_some_ways = {
    "verify.some-ways", Severity::warning,
    "Adaptive routing sends packets over several paths. Either a class missed its share, which the "
    "switches' choice of paths can cause by itself, or some probes waited as long as they would in "
    "another class's queue. A port on one of the paths may have wrong QoS tables.",
    "find the port with 'ibwarden qos check', or run again with --from and a snapshot that has the "
    "QoS tables"};

inline constexpr Rule verify_not_shown = {
    "verify.not-shown", Severity::warning,
    "Two classes have about equal shares. They would also get equal bandwidth if they shared one "
    "lane, and nothing in the run showed that they have separate lanes. A record of format 1 has "
    "no phase that can show this.",
    "run again with this version of ibwarden and --wait poll; or read the lanes with 'ibwarden qos "
    "check'"};

inline constexpr Rule verify_latency = {
    "verify.latency", Severity::error,
    "On a saturated link, a class's 64-byte reads took longer than its bound, or a high-priority "
    "class waited as long as the bulk traffic did. Usually the class shares a lane or queue with "
    "the bulk traffic, or its lane is not in the high-priority table.",
    "give the class a lane of its own with high priority ('ibwarden qos check' shows what it has); "
    "if it has both, raise its latency bound"};

inline constexpr Rule verify_no_traffic = {
    "verify.no-traffic", Severity::error,
    "A class carried nothing, or less than its paced rate, where other classes got through. A port "
    "on the path, in either direction, maps its SL to VL15 or to a lane that has no weight.",
    "find the port that drops or starves this SL with 'ibwarden qos check'"};

inline constexpr Rule verify_not_saturated = {
    "verify.not-saturated", Severity::warning,
    "The traffic did not fill the link, so the port never had to choose between classes, and the "
    "measured shares and latency prove nothing. The senders are too slow for the link, the path is "
    "slower than the rate that was assumed, or --link-rate does not give the rate of the "
    "bottleneck.",
    "add senders; or, if something on the path is slower than the adapters, give its rate with "
    "--link-rate"};

inline constexpr Rule verify_short_of_cpu = {
    "verify.short-of-cpu", Severity::warning,
    "A sender let a class's queues run empty, or started late. The measured shares then reflect "
    "the host's CPU scheduler instead of the port's arbiter, and latency looks better than it is. "
    "Usually the host has too few CPUs, or other work on them.",
    "run on idle hosts, with three CPUs or more for each agent"};

inline constexpr Rule verify_other_traffic = {
    "verify.other-traffic", Severity::warning,
    "An adapter's counters show traffic that the test did not send. It takes bandwidth from "
    "whichever class it travels in. Usually a job or a file system is using the host.",
    "run when the hosts and the contended port are otherwise idle"};

inline constexpr Rule verify_weak_class = {
    "verify.weak-class", Severity::warning,
    "Even alone, a class could not send clearly more than its share, so the run cannot show what "
    "weight it has. Either the class has too few QPs, a long cable starves its lane of credits, or "
    "a rate limit holds it back.",
    "give more QPs with --qps, or add senders"};

inline constexpr Rule verify_uncertain = {
    "verify.uncertain", Severity::warning,
    "A measurement is too close to its limit to tell whether it passes: the limit is inside the "
    "95% confidence interval. Usually the run was too short, or the true value is close to the "
    "limit.",
    "measure for longer with --window"};

inline constexpr Rule verify_interrupted = {
    "verify.interrupted", Severity::warning,
    "The run stopped before its last phase, because an agent died or hung, or a QP failed.",
    "remove the cause, and run again"};

inline constexpr Rule verify_scope = {
    "verify.scope", Severity::info,
    "A run tests only the port where its flows compete. With one sender that is the sender's own "
    "adapter, so the run could pass even if no switch has QoS.",
    "to test a switch port, use senders whose routes meet there; 'ibwarden verify --from SNAPSHOT "
    "--contend PORT' suggests such senders"};

inline constexpr Rule verify_dead_sl = {
    "verify.dead-sl", Severity::info,
    "An SL carried nothing between two hosts. That is harmless unless a program uses it. Usually "
    "it is mapped to VL15, or to a lane with no weight.",
    "map the SL to a lane that has a weight, if it is to be used"};

inline constexpr std::array kVerifyRules = {
    verify_share,        verify_latency,       verify_no_traffic,  verify_not_saturated,
    verify_short_of_cpu, verify_other_traffic, verify_weak_class,  verify_uncertain,
    verify_interrupted,  verify_scope,         verify_dead_sl,     verify_shared_lane,
    verify_forced_class, verify_slow_host,     verify_unfelt_flaw, verify_retransmissions,
    verify_not_shown,    verify_some_ways};

}  // namespace ibwarden::rules
