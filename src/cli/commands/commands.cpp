#include "commands.hpp"

#include <algorithm>
#include <iterator>

namespace ibwarden::cli {

std::vector<Job> all_jobs() {
  // clang-format off
  return {
      {"Inspect the fabric", {
          discover_command(),
          audit_command(),
          trace_command(),
          diff_command(),
          what_if_command(),
          explain_command()}},
      {"Set up QoS and partitions", {
          qos_command(),
          qos_import_command(),
          qos_lint_command(),
          qos_predict_command(),
          qos_emit_command(),
          qos_apply_command(),
          qos_rollback_command()}},
      {"Prove that the policy holds", {
          qos_check_command(),
          reach_command(),
          verify_command()}},
      {"Rehearse on a simulated twin", {
          lab_command(),
          inject_command()}},
      {"Look after the subnet managers", {
          sm_command(),
          sm_status_command(),
          sm_drill_command(),
          sm_watch_command()}},
      {"Watch over time", {
          watch_command(),
          history_command(),
          history_worse_command(),
          history_flaps_command(),
          history_changes_command(),
          history_port_command()}},
      {"Check and set up a host", {
          host_command(),
          host_check_command(),
          host_emit_command()}},
      {"Measure bandwidth and latency", {
          perf_command(),
          perf_scan_command(),
          perf_all_command(),
          perf_ping_command(),
          perf_test_command(0),
          perf_test_command(1),
          perf_test_command(2),
          perf_test_command(3),
          perf_test_command(4),
          perf_test_command(5)}},
      {"Internal, for packages and other commands", {
          manual_command(),
          completion_command(),
          agent_command()}},
  };
  // clang-format on
}

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (Job& job : all_jobs()) std::ranges::move(job.commands, std::back_inserter(commands));
  return commands;
}

}  // namespace ibwarden::cli
