#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule route_unreachable = {
    "route.unreachable", Severity::error,
    "Packets from some hosts to others are dropped on the way: a switch has no entry for the LID, "
    "or sends it to a port that is down or to the wrong node. Usually the subnet manager has not "
    "swept since a change, or none runs. With updn or ftree, a missing cable or a wrong root can "
    "leave two hosts with no route that the engine allows.",
    "make the master sweep (SIGHUP to OpenSM) and audit again; if it stays, read the manager's log "
    "and check its routing engine and root switches"};

inline constexpr Rule route_switch_unreachable = {
    "route.switch-unreachable", Severity::info,
    "Some hosts have no route to a switch's own LID or its aggregation node, or the switch has "
    "none back. Traffic between hosts does not use these routes, but reading counters and "
    "in-network reductions do. updn and ftree leave them out where a cable is missing.",
    "nothing, unless those hosts manage the switch; OpenSM's option connect_roots adds some of "
    "these routes"};

inline constexpr Rule route_loop = {
    "route.loop", Severity::error,
    "Switches forward a LID to each other in a circle. InfiniBand has no hop limit within a "
    "subnet, so those packets never arrive, and fill the links that they circle on. It is brief "
    "while a manager rewrites the tables. If it lasts, the manager stopped halfway, two managers "
    "write tables, or the tables were loaded from a stale file.",
    "audit again; if the loop stays, check that exactly one manager is master, and make it sweep"};

inline constexpr Rule route_credit_loop = {
    "route.credit-loop", Severity::error,
    "Some links form a cycle, in which each link carries routes that continue over the next link. "
    "Once all of their buffers are full, each link waits for credits from the next, and nothing "
    "moves until packets time out. The usual causes are minhop on a ring, mesh or tree with "
    "missing cables or hosts on its spines, and a routing engine that gave up and fell back to "
    "minhop. The finding is only information if the SLs that the subnet administrator hands out "
    "keep the routes on separate lanes.",
    "use a routing engine that avoids credit loops, such as updn, ftree or nue; if one is set, "
    "look in OpenSM's log for why it fell back to minhop"};

inline constexpr Rule route_unbalanced = {
    "route.unbalanced", Severity::warning,
    "A switch port carries at least 1.5 times its fair share of routes, compared with the switch's "
    "other ports that are as fast and offer as short a path. OpenSM keeps old entries while they "
    "still work, so they drift as hosts come and go; or the tables came from a stale file. The "
    "finding is only information if the table is balanced but the traffic that reaches the switch "
    "is not, as with minhop or updn on a three-level tree.",
    "have the manager route afresh: restart it, or give its console the command reroute"};

inline constexpr Rule route_adaptive_mismatch = {
    "route.adaptive-mismatch", Severity::warning,
    "The switches differ in which SLs they route adaptively. Where an SL is not adaptive, its "
    "traffic stays on one route and may queue while other ports are idle. Where an SL is adaptive "
    "by mistake, its packets may arrive out of order. The switch was reset or replaced, its "
    "firmware is too old, or two managers with different files have set the switches.",
    "make the master sweep (SIGHUP to OpenSM); if it stays, read the manager's log, and compare "
    "the firmware versions of these switches and the other switches"};

inline constexpr Rule route_possible_drop = {
    "route.possible-drop", Severity::warning,
    "A switch drops a host's LID, or sends it round a loop. The forwarding tables do not send "
    "these packets there, but adaptive routing may, since the switch lies on a shortest path. The "
    "drop is not proved: ibwarden does not read the adaptive routing port groups, and the manager "
    "may have left the switch out of them.",
    "make the master sweep (SIGHUP to OpenSM) and audit again; if it stays, read the manager's log "
    "and check its root switches"};

inline constexpr Rule route_possible_credit_loop = {
    "route.possible-credit-loop", Severity::warning,
    "Adaptive routing is on, and the shortest paths between hosts could make buffers wait for each "
    "other in a cycle. The loop is not proved, because ibwarden does not read the adaptive routing "
    "port groups. There is no cycle if the manager limits the groups to up/down paths, or to "
    "dimension order in a torus. In a tree, the usual causes are hosts on spines and missing "
    "cables.",
    "check in the manager's log whether its routing engine fell back to another engine; if it did "
    "not, waive this finding"};

inline constexpr Rule qos_demoted = {
    "qos.demoted", Severity::warning,
    "At one hop of a path, a service level is treated worse than at the others: it loses high "
    "priority, gets a clearly smaller share, or shares its lane with service levels that have "
    "their own elsewhere. The port runs fewer lanes, or was reset and holds default tables, or its "
    "type of port has other tables in OpenSM's options.",
    "run 'ibwarden qos check' to see how this port differs from the policy"};

inline constexpr std::array kRouteRules = {
    route_unreachable,   route_switch_unreachable,   route_loop,
    route_credit_loop,   route_unbalanced,           route_adaptive_mismatch,
    route_possible_drop, route_possible_credit_loop, qos_demoted};

}  // namespace ibwarden::rules
