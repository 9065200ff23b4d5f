#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule qos_links_bounce{
    "qos.links-bounce", Severity::warning,
    "OpenSM takes a host's link down to change its number of lanes. Connections over it break, and "
    "the jobs that use them fail.",
    "drain the hosts first, or leave operational_vls out of the policy"};

inline constexpr Rule qos_restart_needed{
    "qos.restart-needed", Severity::warning,
    "SIGHUP makes OpenSM read its files again, but not everything follows: the policy file's path "
    "is read only at the start, and a table that changed behind OpenSM's back is not rewritten.",
    "give a command that restarts OpenSM, such as --reload-with 'systemctl restart opensm'"};

inline constexpr Rule qos_standby_files{
    "qos.standby-files", Severity::warning,
    "Each subnet manager has its own files. A standby that takes over imposes its own QoS, which "
    "undoes the rollout, and bounces every host's link if its max_op_vls differs.",
    "make the same change on each standby, and restart it"};

inline constexpr Rule qos_rolled_back{
    "qos.rolled-back", Severity::error,
    "The fabric did not come to hold the new policy, so the previous settings were put back. The "
    "usual causes are a reload command that reached no OpenSM, a master that runs on other files "
    "or on another host, and a change that needs a restart.",
    "see that --opensm-conf is the master's own file and that --reload-with reaches it, then apply "
    "again"};

inline constexpr Rule qos_rollback_failed{
    "qos.rollback-failed", Severity::error,
    "The previous settings are back in OpenSM's files, but the fabric was not seen to hold them. "
    "Usually OpenSM did not come back or did not read them, or some nodes did not answer.",
    "restart OpenSM, then run 'ibwarden qos check --opensm-conf FILE'"};

inline constexpr Rule qos_edited_meanwhile{
    "qos.edited-meanwhile", Severity::warning,
    "Someone changed OpenSM's files between the rollout and its rollback. The lines that they "
    "added "
    "to opensm.conf, or removed from it, stay so. The other files are as they were before the "
    "rollout, and a copy of each edited file was kept.",
    "compare the files with those copies"};

inline constexpr std::array kRolloutRules = {qos_edited_meanwhile, qos_links_bounce,
                                             qos_restart_needed,   qos_standby_files,
                                             qos_rolled_back,      qos_rollback_failed};

}  // namespace ibwarden::rules
