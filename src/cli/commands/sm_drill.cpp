#include "commands.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/sm/drill.hpp"
#include "ibwarden/verify/steady_flow.hpp"
#include "launching.hpp"
#include "reporting.hpp"
#include "sm_options.hpp"

namespace ibwarden::cli {
namespace {

std::string why_flow_is_elsewhere(const std::vector<verify::Party>& parties, const Fabric& fabric) {
  for (const verify::Party& party : parties) {
    if (party.port.ethernet) {
      return fmt::format("the flow ran on {}, which has no subnet manager",
                         party.port.software ? "Soft-RoCE" : "RoCE");
    }
    if (!fabric.find(party.port.node_guid)) return party.label() + " is not on this subnet";
  }
  return "";
}

std::optional<sm::TrafficProbe> traffic_probe_from(const Arguments& arguments) {
  if (!arguments.has("--sender") && !arguments.has("--receiver")) return std::nullopt;
  if (arguments.all("--sender").size() != 1 || arguments.all("--receiver").size() != 1) {
    throw Error("a flow needs one sender and one receiver",
                "give --sender HOST and --receiver HOST");
  }
  verify::Experiment experiment = {.senders = {parse_host_address(*arguments.text("--sender"))},
                                   .receiver = parse_host_address(*arguments.text("--receiver")),
                                   .launcher = launcher_from(arguments),
                                   .program = agent_program(arguments),
                                   .version = IBWARDEN_VERSION};
  if (const auto index = arguments.number("--gid-index", 0, 255)) experiment.gid_index = *index;
  experiment.pkey_index = arguments.number("--pkey-index", 0, 0xffff).value();
  struct Running {
    std::optional<verify::SteadyFlow> flow;
    std::string elsewhere;
  };
  const auto running = std::make_shared<Running>();
  const auto start = [running, experiment](const Fabric& fabric) {
    // The agents end sooner than this, when their input closes.
    running->flow.emplace(experiment, std::chrono::hours(6), log);
    running->elsewhere = why_flow_is_elsewhere(running->flow->parties(), fabric);
  };
  const auto stop = [running] {
    const traffic::StallResult result = running->flow.value().finish();
    return sm::FlowOutcome{result.messages, result.longest, result.failure, running->elsewhere};
  };
  return sm::TrafficProbe{fmt::format("the flow from {} to {}", to_string(experiment.senders[0]),
                                      to_string(experiment.receiver)),
                          start, stop};
}

sm::DrillPlan drill_plan_from(const Arguments& arguments) {
  constexpr std::chrono::milliseconds kLeast{1};
  sm::DrillPlan plan{.fail = sm::stoppable_command(command_from(arguments, "--fail-with").value()),
                     .files = sm::read_manager_files(arguments.all("--opensm-conf")),
                     .traffic = traffic_probe_from(arguments),
                     .confirmed = arguments.has("--yes"),
                     .forced = arguments.has("--force"),
                     .allow_reroute = arguments.has("--allow-reroute"),
                     .log = log};
  if (const auto command = command_from(arguments, "--restore-with")) {
    plan.restore = sm::lasting_command(*command);
  }
  if (const auto path = arguments.text("--policy")) {
    plan.policy = qos::read_policy(*path);
    if (plan.policy->failover) plan.budget = plan.policy->failover->timeout;
  }
  if (const auto path = arguments.text("--base")) {
    if (!plan.policy)
      throw Error("--base can be used only with --policy", "add --policy, or leave --base out");
    plan.base = qos::opensm::read_files(*path);
  }
  if (arguments.has("--budget")) plan.budget = time_up_to_an_hour(arguments, "--budget", kLeast);
  // A takeover that misses the budget is awaited all the same, to see by how much.
  plan.patience = std::max(time_up_to_an_hour(arguments, "--patience", std::chrono::seconds(1)),
                           plan.budget + std::chrono::seconds(3));
  return plan;
}

int run_sm_drill(const Arguments& arguments) {
  const sm::DrillPlan plan = drill_plan_from(arguments);
  const auto transport = open_transport(arguments);
  sweep::Connection connection = connection_over(*transport, arguments);
  if (arguments.has("--full")) connection.request.qos = sweep::QosDepth::full;
  const sm::DrillOutcome outcome = sm::drill(connection, plan);
  const os::InterruptionDeferred so_that_the_report_is_printed;
  return print_report(arguments, outcome.report, &outcome.before);
}

Options sm_drill_options() {
  return {
      {.names = "--fail-with",
       .value = "COMMAND",
       .help = "The command that stops the master; it is run by sh -c, and must exit with 0",
       .required = true},
      {"--restore-with", "COMMAND",
       "The command that starts the master again; once --fail-with has run, this always runs"},
      {"--yes", "", "Carry the plan out"},
      {"--budget", "TIME",
       "The longest takeover that passes; by default the policy's failover_timeout, or 10s"},
      {"--patience", "TIME", "How long to wait for a takeover, a hand-back or a command", "2m"},
      {"--policy", "POLICY",
       "Check the new master's QoS against this policy, and name the classes that are affected"},
      {"--base", "OPENSM_CONF", "The opensm.conf that the policy was merged into"},
      manager_files_option(),
      {"--force", "",
       "Go ahead even if the managers' files differ or the first scan is incomplete"},
      {"--allow-reroute", "",
       "Pass if routes change, as long as every route still reaches its destination"},
      {"--full", "", "Compare each switch's whole SL-to-VL table, and every RDMA-CM port"},
      {"--sender", "HOST[:DEV[:PORT]]", "Keep a flow running from this host throughout"},
      {"--receiver", "HOST[:DEV[:PORT]]", "The host that receives that flow"},
      {"--gid-index", "N", "Address the flow by the GID at this index; by default it uses LIDs"},
      {"--pkey-index", "N", "The flow's partition, as an index into each P_Key table", "0"}};
}

}  // namespace

Command sm_drill_command() {
  return {
      .name = "sm drill",
      .summary = "Stop the master, time the takeover, and see what it changed",
      .description =
          "Run the drill on a host that --fail-with does not affect. It refuses to start if no "
          "standby answers. Without --force, it also refuses if the managers' files would disturb "
          "the fabric. Without --yes, it only shows its plan. In all these cases it runs no "
          "command and exits with 3.\n\n"
          "It reads the fabric, runs --fail-with, and polls the managers 20 times a second. The "
          "takeover lasts from the master's last answer until a standby is master, ports point at "
          "it, and its SA answers. New connections fail meanwhile. It then compares LIDs, links, "
          "routes, QoS tables, whether QoS is on, partitions, some path records and multicast "
          "members.\n\n"
          "--restore-with runs next, also after a failure or Ctrl-C, and the hand-back is timed "
          "and compared in the same way. Neither command can ask for a password.\n\n"
          "The verdict is fail (exit 1) if the budget was missed or something changed. It is "
          "inconclusive (3) if --fail-with failed or had no effect, if --restore-with failed or "
          "did not end, or if something could not be seen. If --restore-with exits with 0 but the "
          "old master does not come back, the drill warns with sm.no-standby, and can still pass.",
      .examples = {"ibwarden sm drill --fail-with 'ssh sm1 \"systemctl stop opensm || systemctl "
                   "stop opensmd\"'",
                   "ibwarden sm drill --fail-with 'ssh sm1 \"systemctl stop opensm || systemctl "
                   "stop opensmd\"' --restore-with 'ssh sm1 \"systemctl restart opensm || "
                   "systemctl restart opensmd\"' --policy site.yaml --budget 10s --yes"},
      .options =
          combined({sm_drill_options(), launcher_options(), live_options(), report_options()}),
      .run = run_sm_drill};
}

}  // namespace ibwarden::cli
