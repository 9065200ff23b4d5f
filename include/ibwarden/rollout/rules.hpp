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
    "give --reload-with a command that restarts OpenSM; the plan names the one for its unit"};

inline constexpr Rule qos_standby_files{
    "qos.standby-files", Severity::warning,
    "Each subnet manager has its own files. A standby that takes over imposes its own QoS, which "
    "undoes the rollout, and bounces every host's link if its max_op_vls differs.",
    "name each standby with --standby HOST"};

inline constexpr Rule qos_rolled_back{
    "qos.rolled-back", Severity::error,
    "The fabric did not come to hold the new policy, so the previous settings were put back. The "
    "usual causes are a reload command that reached no OpenSM, a master that runs on other files "
    "or on another host, and a change that needs a restart.",
    "see that the master runs on this file, and read its log; if it started before the file "
    "existed, restart it"};

inline constexpr Rule qos_rollback_failed{
    "qos.rollback-failed", Severity::error,
    "The previous settings are back in OpenSM's files, but the fabric was not seen to hold them. "
    "Usually OpenSM did not come back or did not read them, or some nodes did not answer.",
    "restart OpenSM, then run 'ibwarden qos check' on its host"};

inline constexpr Rule qos_edited_meanwhile{
    "qos.edited-meanwhile", Severity::warning,
    "Someone changed OpenSM's files during a rollout. The lines that they added to opensm.conf, or "
    "removed from it, stay so. The other files were replaced, and a copy of each edited file was "
    "kept.",
    "compare the files with those copies"};

inline constexpr Rule qos_not_the_master{
    "qos.not-the-master", Severity::warning,
    "Only the master subnet manager sets the ports. The file that was named is not known to be the "
    "master's, so changing it may have no effect.",
    "run this on the master's host, without --opensm-conf"};

inline constexpr Rule qos_shared_file{
    "qos.shared-file", Severity::warning,
    "Debian's units start one OpenSM for each port, all on one opensm.conf. Each reads the file "
    "again at its next heavy sweep, so the change reaches their subnets too, where it is not "
    "checked.",
    "give each OpenSM its own file with -F, or run 'ibwarden qos check' on each of those subnets"};

inline constexpr Rule qos_ufm_files{
    "qos.ufm-files", Severity::warning,
    "UFM starts this OpenSM and writes its files itself, so a change that UFM does not know of may "
    "not last.",
    "make the change through UFM, or give both --opensm-conf and --reload-with to go ahead"};

inline constexpr Rule qos_command_line{
    "qos.command-line", Severity::warning,
    "OpenSM's command line sets a key that the new file sets too. A reload takes the file's value, "
    "but each start goes back to the command line's.",
    "remove the option from OpenSM's unit; on RHEL, it is PRIORITY in /etc/sysconfig/opensm"};

inline constexpr Rule qos_master_changes{
    "qos.master-changes", Severity::warning,
    "A manager's priority takes effect when it reloads, and the highest is master. A new master "
    "sweeps the whole subnet, and the SA does not answer until it has.",
    "choose a quiet time, or put the present master first under 'ha'"};

inline constexpr Rule qos_manager_vanished{
    "qos.manager-vanished", Severity::error,
    "OpenSM was gone after it was reloaded. A signal to a whole unit can do that: on RHEL it ends "
    "the script that started OpenSM, and systemd then stops the rest. Without a master, ports that "
    "come up stay unusable.",
    "start OpenSM now, and read its log; then leave out --reload-with, or give one that restarts"};

inline constexpr Rule qos_managers_differ{
    "qos.managers-differ", Severity::error,
    "The master runs on the new files, but the rollout stopped before every standby was seen to. "
    "One that takes over with old files undoes the change.",
    "mend the cause, and run the same command again"};

inline constexpr Rule qos_state_assumed{
    "qos.state-assumed", Severity::warning,
    "The backup does not hold all of an earlier state. An older ibwarden kept only the master's "
    "files, and not what the ports held.",
    "compare the plan's values with what the site had"};

inline constexpr Rule qos_policy_file_differs{
    "qos.policy-file-differs", Severity::error,
    "The master's qos-policy.conf does not hold the rules that are being checked. OpenSM reads it "
    "again at each heavy sweep, so its answers differ now, or will then.",
    "apply the policy with 'ibwarden qos apply', or check the one that the file came from"};

inline constexpr std::array kRolloutRules = {
    qos_edited_meanwhile, qos_links_bounce,    qos_restart_needed,     qos_standby_files,
    qos_rolled_back,      qos_rollback_failed, qos_not_the_master,     qos_shared_file,
    qos_ufm_files,        qos_command_line,    qos_master_changes,     qos_manager_vanished,
    qos_managers_differ,  qos_state_assumed,   qos_policy_file_differs};

}  // namespace ibwarden::rules
