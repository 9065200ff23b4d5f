#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule outage_cut_off = {
    "outage.cut-off", Severity::error,
    "After the outage, no port of these hosts would have a path to the rest of the fabric. The "
    "outage includes their switch, their cable, or every path from their switch.",
    "drain these hosts first"};

inline constexpr Rule outage_adapters_lost = {
    "outage.adapters-lost", Severity::warning,
    "After the outage, these hosts would have some ports on the fabric, but not all. This is usual "
    "when the leaf of one rail is taken out. Connections on a lost port fail, and most programs do "
    "not move them to another.",
    "drain these hosts first, unless their jobs can lose an adapter"};

inline constexpr Rule outage_no_updown_path = {
    "outage.no-updown-path", Severity::error,
    "After the outage, some switches with hosts would be joined only by paths that go down the "
    "tree and up again. The routing engines updn and ftree do not use such paths, so those hosts "
    "may lose each other although cables remain. minhop does use them, as does an engine that "
    "falls back to it, and they can then form a credit loop. Usually other uplinks are already "
    "missing.",
    "repair the missing uplinks first, or drain these hosts, or rehearse the outage in 'ibwarden "
    "lab' with your opensm.conf"};

inline constexpr Rule outage_less_bandwidth = {
    "outage.less-bandwidth", Severity::info,
    "Switches would lose part of their uplinks' bandwidth. It is a warning for a switch that would "
    "lose half or more.",
    "expect jobs that span these switches to run slower, or take less out at a time"};

inline constexpr Rule outage_single_point = {
    "outage.single-point", Severity::warning,
    "During the outage, the failure of one more cable or switch would cut off hosts that it would "
    "not cut off today.",
    "keep the outage short, and do no work on these cables and switches until it is over"};

inline constexpr Rule outage_no_manager = {
    "outage.no-manager", Severity::error,
    "After the outage, the fabric would have no subnet manager. Nothing would reroute the traffic "
    "that uses the removed switches or cables, no port could come up, and no path could be looked "
    "up.",
    "first start a standby manager on a host that stays on the fabric"};

inline constexpr Rule outage_manager_lost = {
    "outage.manager-lost", Severity::warning,
    "A subnet manager would be cut off from the fabric, and another would remain. If it is the "
    "master, the routes through the outage stay broken until a standby has taken over, which takes "
    "about a minute with OpenSM's defaults. The loss of one standby among several is only "
    "information.",
    "hand over first: lower the master's sm_priority below the standby's, and send it SIGHUP"};

inline constexpr Rule outage_rerouted = {
    "outage.rerouted", Severity::info,
    "Routes between hosts that stay on the fabric now use the switches or cables that would be "
    "taken out. Their packets are lost until the manager has written new routes, and a connection "
    "fails if that takes longer than its retries.",
    "choose a time when the jobs on these hosts can tolerate a pause"};

inline constexpr Rule outage_unknown_host = {
    "outage.unknown-host", Severity::warning,
    "A host of --hosts is not on the fabric, so nothing is known of what the outage would cost it. "
    "Usually it is down, its name is mistyped, or its adapters' descriptions do not name it.",
    "compare the names with those of 'ibwarden discover --list hosts'"};

inline constexpr std::array kOutageRules = {
    outage_cut_off,        outage_adapters_lost, outage_no_updown_path,
    outage_less_bandwidth, outage_single_point,  outage_no_manager,
    outage_manager_lost,   outage_rerouted,      outage_unknown_host};

}  // namespace ibwarden::rules
