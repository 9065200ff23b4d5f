#include "commands.hpp"

namespace ibwarden::cli {

std::vector<Command> all_commands() {
  // clang-format off
  return {
      discover_command(),
      audit_command(),
      trace_command(),
      reach_command(),
      what_if_command(),
      diff_command(),
      qos_command(),
      qos_lint_command(),
      qos_predict_command(),
      qos_emit_command(),
      qos_import_command(),
      qos_check_command(),
      qos_apply_command(),
      qos_rollback_command(),
      verify_command(),
      agent_command(),
      sm_command(),
      sm_status_command(),
      sm_drill_command(),
      sm_watch_command(),
      host_command(),
      host_check_command(),
      host_emit_command(),
      watch_command(),
      history_command(),
      history_worse_command(),
      history_flaps_command(),
      history_changes_command(),
      history_port_command(),
      lab_command(),
      inject_command(),
      perf_command(),
      perf_test_command(0),
      perf_test_command(1),
      perf_test_command(2),
      perf_test_command(3),
      perf_test_command(4),
      perf_test_command(5),
      perf_all_command(),
      perf_ping_command(),
      perf_scan_command(),
      explain_command(),
      manual_command(),
      completion_command(),
  };
  // clang-format on
}

}  // namespace ibwarden::cli
