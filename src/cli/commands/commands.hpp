#pragma once

#include "command.hpp"

// One file of this folder makes each.
namespace ibwarden::cli {

Command audit_command();
Command lab_command();
Command inject_command();
Command manual_command();
Command completion_command();
Command discover_command();
Command diff_command();
Command explain_command();
Command host_command();
Command host_check_command();
Command host_emit_command();
Command trace_command();
Command reach_command();
Command qos_command();
Command qos_apply_command();
Command qos_rollback_command();
Command qos_check_command();
Command qos_emit_command();
Command qos_import_command();
Command qos_lint_command();
Command qos_predict_command();
Command watch_command();
Command what_if_command();
Command history_command();
Command history_worse_command();
Command history_flaps_command();
Command history_changes_command();
Command history_port_command();
Command sm_command();
Command sm_drill_command();
Command sm_status_command();
Command sm_watch_command();
Command verify_command();
Command agent_command();
Command perf_command();
Command perf_test_command(std::size_t test);  // one of perftest's six
Command perf_all_command();
Command perf_ping_command();
Command perf_scan_command();

}  // namespace ibwarden::cli
