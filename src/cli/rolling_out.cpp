#include "rolling_out.hpp"

#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "launching.hpp"
#include "qos_reading.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

rollout::Standby standby_from(const Arguments& arguments, const std::string& words) {
  const std::size_t colon = words.find(":/");
  const std::string host = words.substr(0, colon);
  // An IPv6 address has more than one colon.
  if (std::ranges::count(host, ':') == 1) {
    throw Error(
        fmt::format("--standby wants HOST or HOST:FILE with an absolute path, not '{}'", words),
        "write it like sm2:/etc/opensm/opensm.conf");
  }
  rollout::Standby standby{
      rollout::remote_host(launcher_from(arguments), host, agent_program(arguments))};
  if (colon != std::string::npos) standby.opensm_conf = words.substr(colon + 1);
  return standby;
}

rollout::RolloutOptions rollout_options_from(const Arguments& arguments) {
  rollout::RolloutOptions options{.opensm_conf = arguments.text("--opensm-conf"),
                                  .reload_with = arguments.text("--reload-with"),
                                  .confirmed = arguments.has("--yes"),
                                  .patience = *arguments.duration("--patience"),
                                  .breadth = breadth_of(arguments)};
  if (options.reload_with && text::trim(*options.reload_with).empty()) {
    if (options.confirmed) throw arguments.invalid("--reload-with", "a command");
    options.reload_with.reset();
  }
  for (const std::string& words : arguments.all("--standby")) {
    options.standbys.push_back(standby_from(arguments, words));
  }
  return options;
}

}  // namespace

Options rollout_options() {
  return combined(
      {{{"--opensm-conf", "FILE",
         "The master's opensm.conf; by default it is found from OpenSM's process"},
        {.names = "--standby",
         .value = "HOST[:FILE]",
         .help = "A standby manager, whose files change too",
         .repeatable = true},
        {"--reload-with", "COMMAND",
         "A command that restarts or reloads OpenSM, in place of SIGHUP; it is run by sh -c"},
        {"--yes", "", "Carry the plan out"},
        {"--patience", "TIME",
         "Give up if the fabric makes no progress, or the reload command runs, for this long",
         "1m"}},
       launcher_options(),
       full_options(),
       live_options(),
       report_options()});
}

int run_rollout(const Arguments& arguments, const Rollout& rollout) {
  const rollout::RolloutOptions options = rollout_options_from(arguments);
  const std::unique_ptr<mad::Transport> transport = open_transport(arguments);
  std::optional<Snapshot> last_seen;
  const auto read_managers = [&] {
    return sweep_through(*transport, arguments, with_live_options(arguments, {.managers = true}));
  };
  const auto read = [&](const rollout::QueryPlan& plan) {
    Snapshot seen = read_qos_state(arguments, *transport, plan);
    if (wants_page(arguments)) last_seen = seen;
    return seen;
  };
  const Report report = rollout(options, {read_managers, read, log});
  return print_report(arguments, report, last_seen ? &*last_seen : nullptr);
}

}  // namespace ibwarden::cli
