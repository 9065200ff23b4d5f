#include "commands.hpp"
#include "ibwarden/sm/status.hpp"
#include "reporting.hpp"
#include "sm_options.hpp"

namespace ibwarden::cli {
namespace {

int run_sm_status(const Arguments& arguments) {
  const auto files = sm::read_manager_files(arguments.all("--opensm-conf"));
  const auto patience = time_up_to_an_hour(arguments, "--patience", std::chrono::milliseconds(100));
  if (arguments.has("--from")) {
    const Snapshot snapshot = load_snapshot(arguments, {});
    return print_report(arguments, sm::status(snapshot, std::nullopt, files), &snapshot);
  }
  const auto transport = open_transport(arguments);
  const sweep::Connection connection = connection_over(*transport, arguments);
  const Snapshot snapshot = connection.find_managers();
  const sweep::Liveness liveness = sweep::read_liveness(connection, snapshot, patience);
  return print_report(arguments, sm::status(snapshot, liveness, files), &snapshot);
}

}  // namespace

Command sm_status_command() {
  return {.name = "sm status",
          .summary = "List the subnet managers, and say who would take over",
          .description =
              "Finds every port with IsSM set and asks its manager directly. It reports no master, "
              "two masters, no standby, a master whose activity count has stopped or whose SA is "
              "silent, ports whose SM LID is not the master's, and a manager inside a switch. It "
              "only reads.\n\n"
              "Given each manager's files, it says how long a takeover would take, and what "
              "differs in QoS, partitions, routing, keys and LID handling. It never shows a key. "
              "Copy each manager's files to a folder of its own: a file beside an opensm.conf is "
              "used in place of the file of that name on the manager's host. Options on OpenSM's "
              "command line are not taken into account.",
          .examples =
              {"ibwarden sm status",
               "ibwarden sm status --opensm-conf sm1/opensm.conf --opensm-conf sm2/opensm.conf"},
          .options = combined({{manager_files_option(),
                                {"--patience", "TIME",
                                 "How long the master's activity count may stay the same before "
                                 "the master counts as stalled",
                                 "12s"}},
                               source_options(),
                               report_options()}),
          .run = run_sm_status};
}

}  // namespace ibwarden::cli
