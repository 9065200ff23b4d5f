#include "commands.hpp"
#include "ibwarden/os/output.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/sm/watch.hpp"
#include "ibwarden/text/json.hpp"
#include "ibwarden/text/strings.hpp"
#include "sm_options.hpp"

namespace ibwarden::cli {
namespace {

void print_manager_event(const sm::Event& event, bool as_json) {
  os::write_stdout([&](os::Output& out) {
    if (!as_json) {
      return out.print("{} {}: {}\n", os::timestamp(), to_string(event.kind),
                       text::printable(event.message));
    }
    out.print("{}\n", to_string(text::Json(text::Json::Object{{"schema", "ibwarden.sm-event/1"},
                                                              {"time", os::timestamp()},
                                                              {"event", to_string(event.kind)},
                                                              {"message", event.message}})));
  });
}

int run_sm_watch(const Arguments& arguments) {
  constexpr std::chrono::milliseconds kLeast{50};
  const auto command_for = [&](std::string_view key) -> decltype(sm::WatchPlan::on_failure) {
    const auto command = command_from(arguments, key);
    if (!command) return {};
    return [command](const sm::Environment& told) { return sm::lasting_command(*command, told); };
  };
  const bool as_json = arguments.text("--format") == "json";
  const sm::WatchPlan plan{
      .times = {time_up_to_an_hour(arguments, "--interval", kLeast),
                time_up_to_an_hour(arguments, "--grace", kLeast),
                time_up_to_an_hour(arguments, "--recovery", kLeast),
                time_up_to_an_hour(arguments, "--rescan", std::chrono::seconds(1))},
      .on_failure = command_for("--on-failure"),
      .on_recovery = command_for("--on-recovery"),
      .tell = [as_json](const sm::Event& event) { print_manager_event(event, as_json); },
      .renew_keys = key_renewal(arguments)};
  const auto transport = open_transport(arguments);
  try {
    sm::watch(connection_over(*transport, arguments), plan);
  } catch (const os::Interrupted&) {
    return 0;  // which is how a service is stopped
  }
}

}  // namespace

Command sm_watch_command() {
  return {
      .name = "sm watch",
      .summary = "Log changes of master, and run a command when the subnet has none",
      .description =
          "Asks the known managers and the SA once in each interval, and prints a line for each "
          "change, until it is stopped. It scans the fabric only to find managers. It reads "
          "--m-key-file again when that changes.\n\n"
          "When no master has answered queries for the time of --grace, and a fresh scan finds "
          "none, an outage begins and --on-failure runs once. It can run again only after a master "
          "has served for the time of --recovery. It never runs while this host's own port is "
          "down, or the host is cut off from most of the fabric. Set --grace longer than a "
          "takeover, unless the command should run at every takeover too.\n\n"
          "The commands run through sh -c, with the event in the variables IBWARDEN_EVENT and "
          "IBWARDEN_MESSAGE, and the last master in IBWARDEN_MASTER and IBWARDEN_MASTER_GUID. The "
          "unit ibwarden-sm-watch.service runs this command.",
      .examples = {"ibwarden sm watch",
                   "ibwarden sm watch --grace 30s --on-failure 'systemctl restart opensm || "
                   "systemctl restart opensmd'"},
      .options = combined(
          {{{"--on-failure", "COMMAND", "A command to run once for each outage"},
            {"--on-recovery", "COMMAND", "A command to run once when the outage is over"},
            {"--interval", "TIME", "The time between two polls of the managers", "1s"},
            {"--grace", "TIME",
             "How long the subnet may be without a working master before an outage begins", "10s"},
            {"--recovery", "TIME", "How long a master must serve before the outage is over", "10s"},
            {"--rescan", "TIME", "The time between two scans of the fabric for new standbys",
             "10m"},
            {"--format", "FORMAT", "How to print each event", "text", {"text", "json"}}},
           live_options()}),
      .run = run_sm_watch};
}

}  // namespace ibwarden::cli
