#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule sm_hasty_polling = {
    "sm.hasty-polling", Severity::warning,
    "A standby subnet manager decides that the master is dead after one missed poll, or after less "
    "than 2 s of silence. Management packets have no flow control and do get lost, and a master on "
    "a loaded host can be slow. A standby that decides this wrongly stays in discovery while the "
    "master is silent, and may then become a second master.",
    "allow a longer failover_timeout; in opensm.conf, raise sminfo_polling_timeout or "
    "polling_retry_number"};

inline constexpr Rule sm_timeout_unmet = {
    "sm.timeout-unmet", Severity::error,
    "No polling settings can meet the failover_timeout in the policy's ha section. A standby needs "
    "at least two polling intervals to be sure that the master is gone, and must then discover, "
    "route and program the whole fabric before it answers a query. With QoS on, most of that time "
    "goes into writing the switches' SL-to-VL tables.",
    "raise failover_timeout, or shorten heartbeat"};

inline constexpr Rule sm_config_hazard = {
    "sm.config-hazard", Severity::error,
    "A setting in opensm.conf makes a failover go wrong, even if every manager has the same value: "
    "it moves LIDs, keeps hosts from rejoining their multicast groups, or keeps the managers from "
    "seeing each other.",
    "remove the line from every manager's file, and restart the standbys"};

inline constexpr std::array kFailoverRules = {sm_hasty_polling, sm_timeout_unmet, sm_config_hazard};

}  // namespace ibwarden::rules
