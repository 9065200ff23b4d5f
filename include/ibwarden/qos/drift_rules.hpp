#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule qos_sl2vl_drift{
    "qos.sl2vl-drift", Severity::error,
    "A port's SL-to-VL table differs from what OpenSM's files specify, so a class uses the queue "
    "and the weight of another class. This happens without any warning when a switch is reset, or "
    "when another tool writes to it. OpenSM trusts its own copy of the table, so neither a sweep "
    "nor SIGHUP repairs it.",
    "restart OpenSM, which rewrites every table; a sweep or SIGHUP does not"};

inline constexpr Rule qos_vlarb_drift{
    "qos.vlarb-drift", Severity::error,
    "A port's VL arbitration weights differ from what OpenSM's files specify, so the classes get "
    "the wrong shares of a busy link. OpenSM trusts its own copy of the table, so neither a sweep "
    "nor SIGHUP repairs it.",
    "restart OpenSM, which rewrites every table; a sweep or SIGHUP does not"};

inline constexpr Rule qos_port_setting_drift{
    "qos.port-setting-drift", Severity::error,
    "A port's number of lanes, high limit, lifetime, stall count or error threshold differs from "
    "what OpenSM's files specify. OpenSM corrects these settings on every heavy sweep. So either "
    "it is running on other files, or the port was changed after the last sweep, or the port "
    "refuses the value.",
    "check that the master runs on these files, and send it SIGHUP"};

inline constexpr Rule qos_lifetime_stuck{
    "qos.lifetime-stuck", Severity::warning,
    "OpenSM 3.3.23 can set the two lowest bits of a switch's packet lifetime, but never clears "
    "them: a switch that holds 0x13 keeps that value when OpenSM is set to 0x10 or 0x12. A restart "
    "does not help.",
    "choose a packet_life_time with the same two lowest bits, or reset the switch"};

inline constexpr Rule qos_path_drift{
    "qos.path-drift", Severity::error,
    "The subnet administrator answers a path query with an SL, MTU, rate, lifetime or P_Key that "
    "differs from OpenSM's files, so new connections land in the wrong class or are slowed down. "
    "The master has not reloaded its files, or has discarded its policy file, or reads a different "
    "policy file: a new qos_policy_file takes effect only at a restart.",
    "install the files on the master and restart OpenSM; its log shows 'ERR AC' if it discards the "
    "policy"};

inline constexpr Rule qos_multicast_drift{
    "qos.multicast-drift", Severity::warning,
    "IPoIB's broadcast group is missing, or its SL, MTU or rate differs from partitions.conf. "
    "OpenSM makes the group when it starts, and a reload does not change it.",
    "install the files on the master and restart OpenSM; hosts then join the group again"};

inline constexpr Rule qos_adaptive_drift{
    "qos.adaptive-drift", Severity::error,
    "A class is routed adaptively at some switches only, or the SLs that switches route adaptively "
    "are not the ones that opensm.conf asks for. A switch was reset or its firmware is too old, "
    "the master runs on other files, or its routing engine gave up and fell back to one that does "
    "not adapt.",
    "check that the master runs on these files, send it SIGHUP, and read its log"};

inline constexpr Rule qos_switch_master{
    "qos.switch-master", Severity::warning,
    "The master is the manager that is built into a switch. It has its own settings, and no "
    "opensm.conf on a host is in force.",
    "disable the switch's manager or give the host's OpenSM a higher sm_priority, or else set QoS "
    "on the switch"};

inline constexpr Rule qos_not_modelled{
    "qos.not-modelled", Severity::warning,
    "ibwarden cannot work out what the ports should hold, because the files use a routing engine "
    "that sets SLs or tables itself, or a QoS key that only NVIDIA's OpenSM reads.",
    "compare those ports by hand, with smpquery sl2vl and smpquery vlarb"};

inline constexpr std::array kDriftRules = {
    qos_sl2vl_drift,    qos_vlarb_drift,  qos_port_setting_drift,
    qos_lifetime_stuck, qos_path_drift,   qos_multicast_drift,
    qos_switch_master,  qos_not_modelled, qos_adaptive_drift};

}  // namespace ibwarden::rules
