#include "commands.hpp"
#include "ibwarden/os/process.hpp"
#include "ibwarden/text/strings.hpp"
#include "qos_reading.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

int run_qos_apply(const Arguments& arguments) {
  const qos::Policy policy = qos::read_policy(*arguments.text("POLICY"));
  const rollout::ApplyOptions options{.opensm_conf = *arguments.text("--opensm-conf"),
                                      .confirmed = arguments.has("--yes"),
                                      .patience = *arguments.duration("--patience"),
                                      .breadth = breadth_of(arguments)};
  const std::string command = arguments.text("--reload-with").value_or("");
  if (options.confirmed && text::trim(command).empty()) {
    throw Error("nothing would make OpenSM read the new files",
                "give --reload-with, such as 'systemctl kill -s HUP opensm'");
  }
  std::unique_ptr<mad::Transport> transport;
  std::optional<Snapshot> last_seen;
  const auto read = [&](const rollout::QueryPlan& plan) {
    if (!transport) transport = open_transport(arguments);
    Snapshot seen = read_qos_state(arguments, *transport, plan);
    if (wants_page(arguments)) last_seen = seen;
    return seen;
  };
  const rollout::Controls controls{read, [&] { return os::run_shell(command, options.patience); },
                                   log};
  const Report report = rollout::apply(policy, options, controls);
  return print_report(arguments, report, last_seen ? &*last_seen : nullptr);
}

}  // namespace

Command qos_apply_command() {
  return {
      .name = "qos apply",
      .summary = "Install a policy in OpenSM's files, check it, and roll back if it does not hold",
      .description =
          "Run it on the master subnet manager's host. It merges the policy into opensm.conf and "
          "shows the difference, with any links that will bounce, whether OpenSM needs a restart, "
          "and the standbys that keep their old files. Without --yes it stops there, and exits "
          "with 3.\n\n"
          "It then copies the old files to a folder beside opensm.conf, replaces them together, "
          "runs the reload command, and waits until 'qos check' passes. If it does not, or on "
          "Ctrl-C, it writes the previous values, reloads, reads them back, and exits with 1. So "
          "the reload command may run up to five times.",
      .examples = {"ibwarden qos apply site.yaml --opensm-conf /etc/opensm/opensm.conf",
                   "ibwarden qos apply site.yaml --opensm-conf /etc/opensm/opensm.conf "
                   "--reload-with 'systemctl restart opensm' --yes"},
      .options = combined(
          {{{.names = "POLICY",
             .help = "A policy, as ibwarden-policy(5) describes",
             .required = true},
            {.names = "--opensm-conf",
             .value = "FILE",
             .help = "The file that the master runs on",
             .required = true},
            {"--reload-with", "COMMAND", "Sends OpenSM a SIGHUP, or restarts it; run by sh -c"},
            {"--yes", "", "Carry the plan out"},
            {"--patience", "TIME",
             "Give up after this long with no progress, or in the reload command", "1m"}},
           full_options(),
           live_options(),
           report_options()}),
      .run = run_qos_apply};
}

}  // namespace ibwarden::cli
