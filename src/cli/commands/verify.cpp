#include "commands.hpp"
#include "fleet_testing.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/json_writer.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/conductor.hpp"
#include "ibwarden/verify/contention.hpp"
#include "ibwarden/verify/experiment.hpp"
#include "ibwarden/verify/judge.hpp"
#include "launching.hpp"
#include "loading.hpp"
#include "reporting.hpp"
#include "simulating.hpp"
#include "source.hpp"

namespace ibwarden::cli {
namespace {

std::optional<double> tolerance_from(const Arguments& arguments) {
  auto given = arguments.text("--tolerance");
  if (!given) return std::nullopt;
  if (given->ends_with('%')) given->pop_back();
  const auto points = text::parse_decimal(*given);
  // A value below 0.25 was surely meant as a fraction instead of points.
  if (points && *points >= 0.25 && *points <= 25) return *points / 100;
  throw arguments.invalid("--tolerance", "percentage points, from 0.25 to 25");
}

void require_hosts(const Arguments& arguments) {
  if (!arguments.has("--sender") || arguments.all("--receiver").size() != 1 ||
      arguments.all("--sender").size() > verify::kMostSenders) {
    throw Error(
        fmt::format("a run needs from 1 to {} senders, and one receiver", verify::kMostSenders),
        "give --sender HOST for each, and --receiver HOST; or test many ports with --hosts LIST");
  }
}

// With a snapshot, a host may also be named as the fabric names it.
HostAddress address_from(const std::string& given, const Snapshot* snapshot) {
  if (snapshot == nullptr || given.find_first_of(" /") == std::string::npos) {
    return parse_host_address(given);
  }
  const Fabric& fabric = snapshot->fabric;
  const auto address = address_of(fabric, verify::host_port(fabric, Resolver(fabric), given));
  if (address && !address->device.empty()) return *address;
  throw Error(
      fmt::format("the description of '{}' does not say which host and device it is", given),
      "write it as HOST:DEVICE");
}

void read_hosts(const Arguments& arguments, verify::Experiment& experiment) {
  const auto host_from = [&](const std::string& given) {
    HostAddress host = address_from(given, experiment.snapshot);
    if (experiment.launcher.kind == os::Launcher::Kind::local && host.name != "localhost" &&
        host.name != os::own_host_name()) {
      log("with --launcher local, " + host.name + " is taken to be this host");
      host.name = "localhost";
    }
    return host;
  };
  for (const std::string& given : arguments.all("--sender"))
    experiment.senders.push_back(host_from(given));
  experiment.receiver = host_from(arguments.text("--receiver").value());
  if (const auto victim = arguments.text("--victim-receiver"))
    experiment.victim = host_from(*victim);
}

verify::Experiment policy_experiment(const Arguments& arguments) {
  verify::Experiment experiment = experiment_from(arguments);
  experiment.sl_sweep = arguments.has("--sl-sweep");
  if (const auto path = arguments.text("POLICY")) {
    experiment.policy_text = os::read_text(*path, os::kMiB);
    experiment.policy = qos::parse_policy(*path, experiment.policy_text);
  } else if (!experiment.sl_sweep) {
    throw Error("POLICY is required", "see 'ibwarden verify --help'");
  }
  experiment.queue_pairs = arguments.number("--qps", 1, 64).value();
  experiment.tolerance = tolerance_from(arguments).value_or(experiment.tolerance);
  return experiment;
}

LevelSet levels_from(const Arguments& arguments) {
  if (!arguments.has("POLICY")) return kEveryLevel;
  return verify::levels_of(verify::promises_of(policy_experiment(arguments)));
}

int reexamine(const Arguments& arguments) {
  refuse_beside_reexamine(arguments, {"POLICY", "--sender", "--receiver", "--link-rate", "--output",
                                      "--simulate", "--victim-receiver", "--hosts", "--from",
                                      "--changed-since", "--sl-sweep", "--contend"});
  os::TextInput input =
      os::TextInput::open(arguments.text("--reexamine").value(), fleet::kLargestRecord);
  const auto purpose = fleet::purpose_of_record(input);
  if (purpose == fleet::Purpose::scan) {
    throw Error({input.name()}, "this is the record of a scan",
                "give it to 'ibwarden perf scan --reexamine'");
  }
  if (purpose) {
    return print_report(arguments, judge(fleet::read_record(input, tolerance_from(arguments))));
  }
  verify::Record record = verify::read_record(input);
  record.tolerance = tolerance_from(arguments).value_or(record.tolerance);
  return print_report(arguments, verify::judge(record));
}

int conclude(const Arguments& arguments, const verify::Record& record, const Snapshot* snapshot) {
  const int status = print_report(arguments, verify::judge(record), snapshot);
  if (const auto path = arguments.text("--output")) {
    os::replace_file(*path, [&](os::Output& out) {
      text::JsonWriter(out, 2).value(to_json(record));
      out.write("\n");
    });
  }
  return status;
}

int simulate(const Arguments& arguments) {
  const verify::Experiment experiment = policy_experiment(arguments);
  require_hosts(arguments);
  try_output(arguments);
  const auto [snapshot, simulation] = simulation_from(arguments);
  return conclude(arguments, verify::simulate_experiment(experiment, snapshot, simulation),
                  &snapshot);
}

bool tests_many_hosts(const Arguments& arguments) {
  constexpr std::array kOfOnePort = {"--sender", "--receiver", "--victim-receiver", "--sl-sweep",
                                     "--contend"};
  const auto* of_one =
      std::ranges::find_if(kOfOnePort, [&](const char* key) { return arguments.has(key); });
  if (of_one == kOfOnePort.end()) return host_list_from(arguments).has_value();
  for (const Option& option : fleet_options()) {
    if (!arguments.has(option.key())) continue;
    throw Error(
        fmt::format("{} is for a test of many hosts, and {} for one port", option.key(), *of_one),
        "leave out one of them");
  }
  return false;
}

int run_verify(const Arguments& arguments) {
  require_the_model(arguments);
  if (arguments.has("--reexamine")) return reexamine(arguments);
  if (tests_many_hosts(arguments)) {
    return test_fleet(
        arguments, {.purpose = fleet::Purpose::proof, .experiment = policy_experiment(arguments)});
  }
  if (arguments.has("--simulate") && !arguments.has("--contend")) return simulate(arguments);
  std::optional<Snapshot> snapshot;
  if (const auto from = arguments.text("--from")) {
    snapshot = formats::read_snapshot(*from);
    apply_names(arguments, *snapshot);
  }
  if (const auto port = arguments.text("--contend")) {
    if (!snapshot || arguments.has("--sender") || arguments.has("--yes")) {
      throw Error("--contend only suggests hosts, from a snapshot",
                  "give --from, and leave out --sender and --yes");
    }
    return print_report(arguments,
                        verify::suggest_hosts(*snapshot, select_port(snapshot->fabric, *port),
                                              levels_from(arguments)),
                        &*snapshot);
  }
  verify::Experiment experiment = policy_experiment(arguments);
  require_hosts(arguments);
  if (snapshot) experiment.snapshot = &*snapshot;
  read_hosts(arguments, experiment);
  const Report plan = verify::plan_of(experiment);
  if (!arguments.has("--yes")) return print_report(arguments, plan, experiment.snapshot);
  try_output(arguments);
  for (const std::string& line : plan.headlines) log(line);
  return conclude(arguments, verify::run_experiment(experiment, log), experiment.snapshot);
}

Options verify_options() {
  return {
      {"POLICY", "", "The policy whose shares and latencies are to be measured"},
      {.names = "--sender",
       .value = "HOST[:DEV[:PORT]]",
       .help = "A host that sends every class; give several senders to test a switch port",
       .repeatable = true},
      {"--receiver", "HOST[:DEV[:PORT]]", "The host that all senders send to"},
      {"--victim-receiver", "HOST[:DEV[:PORT]]",
       "An idle host near the receiver; probes to it tell a shared lane from a slow receiver"},
      {"--yes", "", "Load the links; without this, only the plan is printed"},
      {"--tolerance", "POINTS",
       "How many percentage points a share may differ from the policy; 5 by default"},
      {"--window", "TIME",
       "How long each contended phase measures; by default 2s or less, and 1s with --hosts"},
      {"--qps", "N", "QPs for each class on each sender; an aggressor has four times that", "2"},
      {"--sl-sweep", "", "Only show which of the 16 SLs carry traffic; POLICY is optional"},
      {"--from", "SNAPSHOT",
       "Take the routes from this snapshot; with --simulate, take all tables from it"},
      {"--contend", "SWITCH/PORT",
       "Only suggest hosts whose traffic would compete at this port; needs --from"},
      {"-o,--output", "FILE", "Save the record: the policy, versions and raw intervals"},
      {"--reexamine", "FILE", "Judge a saved record or JSON report again, and send nothing"}};
}

}  // namespace

Command verify_command() {
  return {
      .name = "verify",
      .summary = "Load a link with every class, and judge shares and latency against a policy",
      .description =
          "Starts an agent on each host and sends RC traffic for each class, on its SL and DSCP: "
          "first each class alone, then each sender alone, then all together. Then each class in "
          "turn is the aggressor: it gets more senders and QPs than the others, and must still get "
          "only its share. Meanwhile, small reads measure each class's latency. High-priority "
          "classes are always sent at a limited rate.\n\n"
          "With --simulate it starts no agent and sends nothing. The same flows run on a packet "
          "model, with the tables that the fabric holds, or those in --from.\n\n"
          "The verdict is pass (exit 0) if every share is within the tolerance and every latency "
          "within its bound, and fail (1) if one is not. It is inconclusive (3) if the link was "
          "not saturated, a host was slow or short of CPU, packets were lost, other traffic shared "
          "the link, or the measurements are too uncertain.\n\n"
          "A run tests only the port where its flows compete. One sender tests its own adapter; "
          "several test the switch port where their routes meet.\n\n"
          "With --hosts it tests every port that those hosts can overload, in rounds of "
          "experiments that share no cable. The other ports are marked unprovable, and only their "
          "QoS tables are checked. Failures are traced to the fewest switches or ports that "
          "explain them. Even with --yes it refuses to run while the counters show other traffic "
          "on the links.",
      .examples =
          {"ibwarden verify policy.yaml --sender node1 --sender node2 --receiver node3 --yes",
           "ibwarden verify policy.yaml --sender node1 --sender node2 --receiver node3 --simulate",
           "ibwarden verify policy.yaml --hosts 'node[1-4]' --yes",
           "ibwarden verify policy.yaml --hosts all --simulate",
           "ibwarden verify --sl-sweep --sender node1:mlx5_0 --receiver node2:mlx5_0 --yes",
           "ibwarden verify --from fabric.json --contend leaf001/5",
           "ibwarden verify --reexamine run.json --tolerance 2"},
      .options =
          combined({verify_options(), fleet_options(), loading_options(), simulation_options(),
                    launcher_options(), report_options(), access_options()}),
      .run = run_verify};
}

}  // namespace ibwarden::cli
