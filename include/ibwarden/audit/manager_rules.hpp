#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule sm_none = {
    "sm.none", Severity::error,
    "No subnet manager is master. Open connections keep working, but nothing answers path queries "
    "or multicast joins, so new connections fail, and a link that drops stays down. Either the "
    "only manager has stopped, or a standby has not yet noticed that the master is gone.",
    "start OpenSM on a host of this subnet (systemctl restart opensm, or opensmd on DOCA), and "
    "look in its log for why the last manager stopped"};

inline constexpr Rule sm_no_standby = {
    "sm.no-standby", Severity::warning,
    "No manager is ready to take over from the master. If the master or its host stops, new "
    "connections fail until somebody starts another. A manager that is discovering, is not active "
    "or does not answer is not a standby. Nor is a manager on the master's own host, because it "
    "stops with that host. Usually a second manager was never set up, or has stopped unnoticed.",
    "run a second OpenSM on another host, with the same files and a lower sm_priority; then try it "
    "with 'ibwarden sm drill'"};

inline constexpr Rule sm_split = {
    "sm.split", Severity::error,
    "Several managers are master at once, and each overwrites the others' LIDs, routes and QoS "
    "tables. For a moment that is normal, after two subnets are joined. If it lasts, the managers "
    "ignore each other: their sm_key or m_key differs, or ignore_other_sm is set.",
    "stop all masters but one, give every manager the same sm_key and m_key, and start them again"};

inline constexpr Rule sm_outranked = {
    "sm.outranked", Severity::info,
    "A standby has a higher priority than the master, so a handover is due. When NVIDIA's OpenSM "
    "becomes master, its priority changes to master_sm_priority, which is 14 by default. If the "
    "standbys' sm_priority is higher than that, the managers keep taking over from each other.",
    "look again in a minute; if it lasts, give 'ibwarden sm status' each manager's --opensm-conf"};

inline constexpr Rule sm_embedded = {
    "sm.embedded", Severity::info,
    "A manager runs inside a switch. It is configured on that switch, so no host's opensm.conf, "
    "QoS policy or partitions apply while it is master. The finding is a warning if managers also "
    "run on hosts, because a failover between the two kinds changes the fabric's settings. Often "
    "the switch's manager runs only because nobody turned it off. On ibsim, an OpenSM without "
    "SIM_HOST may appear to run inside a switch.",
    "nothing, if it is meant to manage the subnet; otherwise disable it on the switch"};

inline constexpr std::array kManagerRules = {sm_none, sm_no_standby, sm_split, sm_outranked,
                                             sm_embedded};

}  // namespace ibwarden::rules
