#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule link_degraded = {
    "link.degraded", Severity::warning,
    "A link runs below the width or speed that both of its ends enable, below a similar link, or "
    "below its own rate in the baseline, or it has lost lanes. The usual cause is a cable that is "
    "badly seated, dirty, bent or of a lower grade; sometimes a port was limited by hand. A job "
    "runs at the pace of its slowest link. Waive the links that are slower by design.",
    "reseat or replace the cable; if that does not help, compare both ports' enabled widths and "
    "speeds with ibportstate"};

inline constexpr Rule link_slow_group = {
    "link.slow-group", Severity::info,
    "These links are slower than others between the same tiers, in a file that does not give the "
    "devices' models. No device with a similar name has a faster link, so these devices may be an "
    "older model, as is common in a storage tier.",
    "nothing, if these devices are slower by design; otherwise check the grade of their cables"};

inline constexpr Rule link_errors = {
    "link.errors", Severity::warning,
    "A port has counted errors that come from its own cable: symbol errors, bad packets, blocks "
    "that error correction could not repair, error recoveries, link integrity errors or buffer "
    "overruns. The usual cause is a dirty, loose or failing cable or transceiver. With a baseline "
    "or a sample, the link is judged by its bit error rate. Without either, the counts are totals "
    "since the counters were last cleared, and may be old.",
    "clean and reseat both ends, and replace the cable if the errors go on"};

inline constexpr Rule link_fec = {
    "link.fec", Severity::warning,
    "Forward error correction is repairing so many bits on a link that little margin is left. No "
    "data is lost yet, and the symbol error counter may still be 0. The usual cause is a dirty "
    "connector or an ageing transceiver.",
    "clean and reseat both ends at the next chance, and have a spare cable ready"};

inline constexpr Rule link_flapping = {
    "link.flapping", Severity::warning,
    "A link has gone down and come back, and no restart explains it: both ends counted the drops, "
    "or the switch at one end kept its other links. A host's reboot shows only at the switch, "
    "because the adapter's counter starts again. Each drop makes the manager route the subnet "
    "again. Weak optics are the usual cause, then a loose plug.",
    "clean and reseat both ends, and replace the cable if it drops again"};

inline constexpr Rule link_weak_optics = {
    "link.weak-optics", Severity::warning,
    "A lane of an optical cable receives less light than its module's own warning level, or than "
    "the threshold rx-power if it has none. The usual causes are a dirty connector, a bent fibre, "
    "and an ageing laser at the other end. Such links count errors, and then flap.",
    "clean both connectors; if the light stays low, replace the cable or the far transceiver"};

inline constexpr Rule link_ber = {
    "link.ber", Severity::warning,
    "A port's bit error rate has reached NVIDIA's limit for its speed, FEC mode and medium. The "
    "raw rate is before error correction, the effective rate is after it, and the symbol rate is "
    "what still damages packets. Half of a limit is a warning, and the limit is an error. The "
    "standard counters may all still be 0. The usual causes are a dirty connector, a bent or loose "
    "cable, and an ageing transceiver at either end.",
    "clean and reseat both ends, and replace the cable if the rate stays high"};

inline constexpr Rule link_ber_past = {
    "link.ber-past", Severity::info,
    "A port's bit error rate since its counters were cleared is near or over NVIDIA's limit, but "
    "its rate since the earlier reading is well below the limit. The cable was repaired, or its "
    "errors come in bursts.",
    "nothing after a repair; otherwise watch the link for longer"};

inline constexpr Rule link_ber_rising = {
    "link.ber-rising", Severity::warning,
    "A port's raw bit error rate is still within NVIDIA's limit, but it is far above the rate of "
    "similar links, or far above its own earlier rate. Similar links have the same speed, FEC "
    "mode, medium and generation of chip. No data is lost yet. The usual cause is a dirty "
    "connector or an ageing transceiver, and such a link often flaps later.",
    "clean and reseat both ends at the next chance, and have a spare cable ready"};

inline constexpr Rule link_hot = {
    "link.hot", Severity::warning,
    "A cable's module has reached the temperature that --threshold celsius sets. The finding is an "
    "error once the module has reached its own alarm level, where it may shut down. The usual "
    "causes are a failed fan, blocked airflow and a failing module. Hot modules make more bit "
    "errors.",
    "check the device's fans and airflow; if only this module is hot, replace it"};

inline constexpr Rule link_last_drop = {
    "link.last-drop", Severity::info,
    "A port says that its link last dropped because of its signal, its module or its credits, and "
    "not because of a command or a pulled cable. It does not say when, so the drop may be old. If "
    "the report blames one end's receiver, that end got a bad signal from the cable or from the "
    "other end's module.",
    "nothing, unless the link also flaps or has errors"};

inline constexpr Rule link_went_down = {
    "link.went-down", Severity::warning,
    "A link that was up in the baseline is down. The usual causes are a pulled or failed cable, "
    "and a switch without power. A host that has lost all of its links was probably turned off, "
    "which is only information.",
    "check the cable, and that the device at its far end has power"};

inline constexpr Rule link_congested = {
    "link.congested", Severity::warning,
    "A port had data to send, and spent much of its time waiting for credits or for its turn. That "
    "is not a bad cable. The usual causes are many senders to one receiver, a host that takes data "
    "slowly, a degraded link further on, and uneven routes. Congestion spreads back towards the "
    "senders, so the ports where it starts are listed first. A port that waited and sent nothing "
    "has a credit stall.",
    "look beyond the first ports listed: at the host's PCIe link and load, or at the next switch's "
    "routes"};

inline constexpr Rule link_stalled = {
    "link.stalled", Severity::warning,
    "A switch dropped packets because they had waited too long for credits. The usual causes are a "
    "hung host or adapter at the far end, a credit loop, and a lane with no weight in the "
    "arbitration tables. Jobs see retries and timeouts.",
    "check the device at the far end; between switches, look for a credit loop with 'ibwarden "
    "audit --routes'"};

inline constexpr Rule link_discards = {
    "link.discards", Severity::warning,
    "A port that stayed up dropped packets that it should have sent. The usual causes are packets "
    "larger than the link's MTU, an SL that is mapped to VL15, and congestion on a device that "
    "does not count the causes of its discards.",
    "compare the jobs' MTU with the link's, and check the SL-to-VL tables with 'ibwarden qos "
    "check'"};

inline constexpr Rule link_counters_saturated = {
    "link.counters-saturated", Severity::warning,
    "An error counter has reached its largest value and stopped, so nobody can tell whether it "
    "still counts. The usual cause is an old fault, or years without clearing, on a port whose "
    "counters have 16 bits or fewer. ibwarden never clears a counter, since other programs may "
    "rely on it.",
    "clear the port's counters with 'perfquery -R LID PORT', and audit again"};

inline constexpr Rule link_counters_reset = {
    "link.counters-reset", Severity::info,
    "Counters are lower than in the baseline, so only what they have counted since is known. The "
    "usual causes are a restart, and another program that clears them, such as ibdiagnet -pc or "
    "OpenSM's performance manager.",
    "nothing after a restart; otherwise take a new baseline"};

inline constexpr Rule link_counters = {
    "link.counters", Severity::info,
    "A port has counts that do not point at its own cable. The usual causes are a few errors as a "
    "link trains, a reboot, packets discarded under congestion or a change of routes, packets that "
    "were damaged on an earlier hop, partition violations, and dropped management packets.",
    "nothing, unless they rise while jobs are slow"};

inline constexpr Rule link_inactive = {
    "link.inactive", Severity::warning,
    "A link has trained, but it is in the state Init or Armed and carries no data. Usually no "
    "subnet manager runs, or it has not swept yet, or it could not configure the port.",
    "check that a subnet manager runs, with sminfo, and read its log"};

inline constexpr Rule link_untrained = {
    "link.untrained", Severity::info,
    "A port detects a signal from the far end of its cable, but the link has not come up. For a "
    "moment that is normal, so it is a warning only if the baseline shows the same. The usual "
    "causes are a bad or unsupported cable, and ends that enable no common speed.",
    "audit again with --sample 30s; if it stays so, reseat or replace the cable"};

inline constexpr Rule link_mtu_mismatch = {
    "link.mtu-mismatch", Severity::warning,
    "The two ends of a link are set to different MTUs, or the link has a smaller MTU than similar "
    "links. Larger packets are dropped there, and a host with a small MTU cannot join IPoIB's "
    "multicast group. The usual causes are a limit in the adapter's firmware or driver, and a port "
    "that the manager has not finished setting.",
    "compare MtuCap and NeighborMTU at both ends with 'smpquery portinfo', then have the manager "
    "sweep"};

inline constexpr Rule link_vl_mismatch = {
    "link.vl-mismatch", Severity::warning,
    "The two ends of a link run different numbers of virtual lanes, or the link runs fewer lanes "
    "than similar links. Packets on a lane that the receiver lacks are dropped, and on a link with "
    "too few lanes, several classes share one lane. The usual causes are a limit in the adapter's "
    "firmware, and a change of max_op_vls that reached only some ports.",
    "compare VLCap and OperVLs at both ends with 'smpquery portinfo', then have the manager sweep"};

inline constexpr Rule device_firmware = {
    "device.firmware", Severity::warning,
    "Devices of one model and board run different firmware. The usual causes are a replaced part, "
    "a host that missed an update, and one that has not restarted since. Versions differ in link "
    "training and congestion handling, which makes faults hard to locate.",
    "bring them to one version, and restart them"};

inline constexpr Rule waiver_applied = {
    "waiver.applied", Severity::info,
    "A waiver hid a known fault, usually one that waits for a part or a maintenance day. The fault "
    "returns to the report after the waiver's last day.",
    "repair the fault before then, and remove the waiver"};

inline constexpr Rule waiver_expired = {
    "waiver.expired", Severity::info,
    "A waiver's last day has passed, so it hides nothing. Usually the repair is late, or it was "
    "made and the row was forgotten.",
    "repair the fault or give the waiver a later date; remove it if the fault is gone"};

inline constexpr Rule waiver_unused = {
    "waiver.unused", Severity::info,
    "A waiver matches no finding. Usually the fault was repaired, or its node is misspelt, renamed "
    "or off. What a scan could not see can never be waived.",
    "check the node and port against the report, or remove the row"};

inline constexpr Rule topology_no_links = {
    "topology.no-links", Severity::error,
    "The scan found no cable, because the local port is down. It says nothing about the fabric.",
    "check the local port's cable, or choose another port with -C and -P"};

inline constexpr Rule topology_duplicate_guid = {
    "topology.duplicate-guid", Severity::error,
    "Several nodes or ports have one GUID, usually after a firmware image was copied. A subnet "
    "manager cannot tell them apart, and may stop or leave them down.",
    "burn the GUID on its label back into each device"};

inline constexpr Rule topology_duplicate_lid = {
    "topology.duplicate-lid", Severity::error,
    "Several ports answer to one LID, so only one of them gets its traffic. Two subnets were "
    "joined, or two managers are master.",
    "make sure that one subnet manager is master, and let it sweep"};

inline constexpr std::array kAuditRules = {link_ber,
                                           link_ber_past,
                                           link_ber_rising,
                                           link_hot,
                                           link_last_drop,
                                           link_degraded,
                                           link_slow_group,
                                           link_errors,
                                           link_fec,
                                           link_flapping,
                                           link_weak_optics,
                                           link_went_down,
                                           link_congested,
                                           link_stalled,
                                           link_discards,
                                           link_counters_saturated,
                                           link_counters_reset,
                                           link_counters,
                                           link_inactive,
                                           link_untrained,
                                           link_mtu_mismatch,
                                           link_vl_mismatch,
                                           device_firmware,
                                           waiver_applied,
                                           waiver_expired,
                                           waiver_unused,
                                           topology_no_links,
                                           topology_duplicate_guid,
                                           topology_duplicate_lid};

}  // namespace ibwarden::rules
