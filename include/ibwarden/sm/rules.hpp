#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule sm_stalled = {
    "sm.stalled", Severity::error,
    "A subnet manager is present but does no work: its activity count has stopped, or its port has "
    "IsSM set and it does not answer at all. Its process is stopped or stuck, or its host is out "
    "of memory. OpenSM's standbys do not take over from a master that still answers their polls.",
    "read that manager's log, and stop it; a standby then takes over"};

inline constexpr Rule sm_sa_silent = {
    "sm.sa-silent", Severity::error,
    "The master answers SMInfo queries, but its subnet administrator (SA) does not answer a path "
    "query, so new connections fail. OpenSM is silent like that until its first sweep has ended, "
    "and when it is flooded with queries. A broken route between this port and the master looks "
    "the same.",
    "check again in a minute; if the SA is still silent, look in the master's log for why its "
    "sweep does not end"};

inline constexpr Rule sm_stale_ports = {
    "sm.stale-ports", Severity::warning,
    "Ports send their queries and traps to a LID that is not the master's, so their hosts cannot "
    "make new connections. A new master has not reached them yet, or lacks their M_Key.",
    "check again when the master's sweep has ended; if nothing has changed, look for these ports "
    "in its log"};

inline constexpr Rule sm_config_drift = {
    "sm.config-drift", Severity::error,
    "The managers' files differ. A new master imposes its own QoS tables, partitions, routes and "
    "LIDs, so a failover would change the fabric under running jobs. A manager with a different "
    "key cannot work with the others at all. A difference that does not affect the fabric is "
    "reported only as information.",
    "give every manager the same files, except for sm_priority, and restart the standbys"};

inline constexpr Rule sm_drill_refused = {
    "sm.drill-refused", Severity::error,
    "The drill did not start, and no command was run. The drill always needs one working master "
    "and a standby. Without --force, the managers' files must also agree, the fabric must match "
    "the policy, and the first scan must be complete.",
    "fix the problems in the other findings, and run the drill again"};

inline constexpr Rule sm_drill_inconclusive = {
    "sm.drill-inconclusive", Severity::error,
    "The drill cannot say whether failover works: a command failed, --fail-with had no effect, "
    "this host's own port went down, the simulator hung a manager, or it was interrupted.",
    "check the managers with 'ibwarden sm status', and run the drill again"};

inline constexpr Rule sm_no_takeover = {
    "sm.no-takeover", Severity::error,
    "The master was lost, and the fabric did not get one working master again. No manager became "
    "master, several did, or the new master never finished its first sweep.",
    "if no manager is running, start one now; then read the standby's log"};

inline constexpr Rule sm_slow_takeover = {
    "sm.slow-takeover", Severity::error,
    "New connections could not be made for longer than the budget. With OpenSM's default polling, "
    "a standby waits 50 to 60 s before it starts. The rest of the time is its first sweep, which "
    "grows with the fabric.",
    "make the standbys poll more often: add an 'ha' section to the policy, and 'ibwarden qos emit' "
    "writes the settings"};

inline constexpr Rule sm_routes_changed = {
    "sm.routes-changed", Severity::error,
    "The new master routes the fabric differently. Packets in flight are reordered or lost, and "
    "congestion moves to other links. Either the managers have different routing settings, or the "
    "old master had repaired its routes link by link, while a new master always computes them from "
    "scratch.",
    "compare the managers' routing settings; if they agree, accept the new routes with "
    "--allow-reroute"};

inline constexpr Rule sm_paths_changed = {
    "sm.paths-changed", Severity::error,
    "The new master answers path queries differently, so new connections get another service level "
    "or subnet prefix, or no path. Its qos-policy.conf, partitions or subnet_prefix differ.",
    "give every manager the same files, except for sm_priority, and restart the standbys"};

inline constexpr Rule sm_multicast_lost = {
    "sm.multicast-lost", Severity::error,
    "A new master knows nothing of multicast members until they join again. Hosts that have not "
    "rejoined IPoIB's broadcast group cannot resolve addresses. With no_clients_rereg, hosts are "
    "not asked to rejoin. They cannot rejoin if the group is missing or has other settings. "
    "Members missing from IPoIB's other groups are only a warning, since a host joins some of them "
    "only when it next sends.",
    "compare the managers' partitions.conf and no_clients_rereg; to rejoin a host at once, take "
    "its IPoIB interface down and up"};

inline constexpr Rule sm_flow_stalled = {
    "sm.flow-stalled", Severity::error,
    "A connection that was open throughout the drill broke, or stalled for longer than the budget. "
    "Open connections need no manager, so the new master moved a LID, bounced a link, or changed a "
    "partition or route. A stall that is within the budget but over a second, the time of one "
    "retransmission, is a warning.",
    "look at the other changes that the drill found, and give every manager the same files"};

inline constexpr std::array kFailoverDrillRules = {
    sm_stalled,        sm_sa_silent,          sm_stale_ports,    sm_config_drift,
    sm_drill_refused,  sm_drill_inconclusive, sm_no_takeover,    sm_slow_takeover,
    sm_routes_changed, sm_paths_changed,      sm_multicast_lost, sm_flow_stalled};

}  // namespace ibwarden::rules
