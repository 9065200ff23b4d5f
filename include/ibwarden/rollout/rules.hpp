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
    "SIGHUP makes OpenSM read its files again, but some changes need a restart. For example, "
    "OpenSM reads the policy file's path only when it starts, and does not rewrite a table that "
    "changed in a port without its knowledge.",
    "give --reload-with a command that restarts OpenSM; the plan shows the command for its systemd "
    "unit"};

inline constexpr Rule qos_standby_files{
    "qos.standby-files", Severity::warning,
    "Each subnet manager has its own files. A standby that takes over imposes its own QoS, which "
    "undoes the rollout, and bounces every host's link if its max_op_vls differs.",
    "name each standby with --standby HOST"};

inline constexpr Rule qos_rolled_back{
    "qos.rolled-back", Severity::error,
    "The fabric did not take on the new policy, so the previous settings were put back. The usual "
    "causes are a reload command that reached no OpenSM, a master that runs on other files or on "
    "another host, and a change that needs a restart.",
    "check that the master uses this file, and read its log; if it started before the file "
    "existed, restart it"};

inline constexpr Rule qos_rollback_failed{
    "qos.rollback-failed", Severity::error,
    "The previous settings are back in OpenSM's files, but it could not be confirmed that the "
    "fabric has returned to them. Usually OpenSM did not come back or did not read them, or some "
    "nodes did not answer.",
    "restart OpenSM, then run 'ibwarden qos check' on its host"};

inline constexpr Rule qos_edited_meanwhile{
    "qos.edited-meanwhile", Severity::warning,
    "Someone changed OpenSM's files during a rollout. Their additions to opensm.conf and their "
    "deletions from it were kept. The other files were replaced, and a copy of each edited file "
    "was kept.",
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
    "UFM starts this OpenSM and writes its files itself, so it may overwrite a change that was "
    "made outside UFM.",
    "make the change through UFM, or give both --opensm-conf and --reload-with to go ahead"};

inline constexpr Rule qos_command_line{
    "qos.command-line", Severity::warning,
    "OpenSM's command line sets a key that the new file sets too. After a reload OpenSM uses the "
    "value in the file, but after each start it uses the value on the command line.",
    "remove the option from OpenSM's unit; on RHEL, it is PRIORITY in /etc/sysconfig/opensm"};

inline constexpr Rule qos_master_changes{
    "qos.master-changes", Severity::warning,
    "A manager's priority takes effect when it reloads, and the manager with the highest priority "
    "becomes master. A new master sweeps the whole subnet, and the SA does not answer until it "
    "has.",
    "choose a quiet time, or put the present master first under 'ha'"};

inline constexpr Rule qos_manager_vanished{
    "qos.manager-vanished", Severity::error,
    "OpenSM was no longer running after the reload. A signal to a whole unit can do that: on RHEL "
    "it ends the script that started OpenSM, and systemd then stops the rest. Without a master, "
    "ports that come up stay unusable.",
    "start OpenSM now, and read its log; then leave out --reload-with, or give it a command that "
    "restarts OpenSM"};

inline constexpr Rule qos_managers_differ{
    "qos.managers-differ", Severity::error,
    "The master took on the new settings, but the rollout could not confirm that every manager has "
    "the new files. It stopped at a standby, or something else overwrote the files. A manager that "
    "takes over or reloads with old files undoes the change.",
    "fix the cause, and run the same command again"};

inline constexpr Rule qos_state_assumed{
    "qos.state-assumed", Severity::warning,
    "The backup lacks part of the earlier state, so the rollback has to assume some values. An "
    "older ibwarden kept only the master's files, and not what the ports held.",
    "compare the plan's values with what the site had"};

inline constexpr Rule qos_policy_file_differs{
    "qos.policy-file-differs", Severity::error,
    "The master's qos-policy.conf does not hold the rules that are being checked. OpenSM reads it "
    "again at each heavy sweep, so the SA's answers either differ already, or will after the next "
    "heavy sweep.",
    "apply the policy with 'ibwarden qos apply', or check against the policy that the master's "
    "file came from"};

inline constexpr std::array kRolloutRules = {
    qos_edited_meanwhile, qos_links_bounce,    qos_restart_needed,     qos_standby_files,
    qos_rolled_back,      qos_rollback_failed, qos_not_the_master,     qos_shared_file,
    qos_ufm_files,        qos_command_line,    qos_master_changes,     qos_manager_vanished,
    qos_managers_differ,  qos_state_assumed,   qos_policy_file_differs};

}  // namespace ibwarden::rules
