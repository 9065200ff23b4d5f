#include "commands.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/json_writer.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/contention.hpp"
#include "ibwarden/verify/experiment.hpp"
#include "ibwarden/verify/judge.hpp"
#include "launching.hpp"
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
  // Below that, it was surely meant as a fraction.
  if (points && *points >= 0.25 && *points <= 25) return *points / 100;
  throw arguments.invalid("--tolerance", "percentage points, from 0.25 to 25");
}

std::optional<double> link_rate_from(const Arguments& arguments) {
  if (!arguments.has("--link-rate")) return std::nullopt;
  const auto rate = text::parse_bit_rate(*arguments.text("--link-rate"));
  if (rate && *rate >= 1e5 && *rate <= 1e13) return rate;
  throw arguments.invalid("--link-rate", "a rate like 100Gbit, from 100kbit to 10Tbit");
}

std::optional<std::chrono::nanoseconds> time_within(const Arguments& arguments,
                                                    std::string_view key,
                                                    std::chrono::milliseconds least) {
  return arguments.duration(key, {least, std::chrono::minutes(10)});
}

void require_hosts(const Arguments& arguments) {
  if (!arguments.has("--sender") || arguments.all("--receiver").size() != 1 ||
      arguments.all("--sender").size() > verify::kMostSenders) {
    throw Error(
        fmt::format("a run needs from 1 to {} senders, and one receiver", verify::kMostSenders),
        "give --sender HOST for each, and --receiver HOST");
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

verify::Experiment experiment_from(const Arguments& arguments) {
  verify::Experiment experiment = {.sl_sweep = arguments.has("--sl-sweep"),
                                   .launcher = launcher_from(arguments),
                                   .program = agent_program(arguments),
                                   .version = IBWARDEN_VERSION};
  if (const auto path = arguments.text("POLICY")) {
    experiment.policy_text = os::read_text(*path, os::kMiB);
    experiment.policy = qos::parse_policy(*path, experiment.policy_text);
  } else if (!experiment.sl_sweep) {
    throw Error("POLICY is required", "see 'ibwarden verify --help'");
  }
  require_hosts(arguments);
  experiment.patience = time_within(arguments, "--timeout", std::chrono::seconds(3)).value();
  experiment.gid_index = arguments.number("--gid-index", 0, 255);
  experiment.pkey_index = arguments.number("--pkey-index", 0, 65535).value();
  experiment.rdma_cm = arguments.has("--rdma-cm");
  if (const auto wait = arguments.text("--wait"); wait != "auto") {
    experiment.waiting = wait == "poll" ? verify::Waiting::poll : verify::Waiting::events;
  }
  experiment.link_rate = link_rate_from(arguments);
  experiment.window = time_within(arguments, "--window", std::chrono::milliseconds(300));
  experiment.queue_pairs = arguments.number("--qps", 1, 64).value();
  experiment.tolerance = tolerance_from(arguments).value_or(experiment.tolerance);
  return experiment;
}

int reexamine(const Arguments& arguments) {
  for (const char* other : {"POLICY", "--sender", "--receiver", "--link-rate", "--output",
                            "--simulate", "--victim-receiver"}) {
    if (arguments.has(other)) {
      throw Error(fmt::format("--reexamine does not take {}", other), "the record has it all");
    }
  }
  verify::Record record = verify::read_record(*arguments.text("--reexamine"));
  record.tolerance = tolerance_from(arguments).value_or(record.tolerance);
  return print_report(arguments, verify::judge(record));
}

// A file that cannot be written should show before the fabric is loaded.
void try_output(const Arguments& arguments) {
  const auto path = arguments.text("--output");
  if (path && !path->starts_with("/dev/")) const os::StagedFile trial(*path, "");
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
  const verify::Experiment experiment = experiment_from(arguments);
  try_output(arguments);
  const auto [snapshot, simulation] = simulation_from(arguments);
  return conclude(arguments, verify::simulate_experiment(experiment, snapshot, simulation),
                  &snapshot);
}

int run_verify(const Arguments& arguments) {
  for (const char* option : {"--seed", "--slow"}) {
    if (!arguments.has(option) || arguments.has("--simulate")) continue;
    throw Error(fmt::format("{} is only for the packet model", option), "give --simulate too");
  }
  if (arguments.has("--reexamine")) return reexamine(arguments);
  if (arguments.has("--simulate") && !arguments.has("--contend")) return simulate(arguments);
  std::optional<Snapshot> snapshot;
  if (const auto from = arguments.text("--from")) {
    snapshot = formats::read_snapshot(*from);
    apply_names(arguments, *snapshot);
  }
  if (const auto port = arguments.text("--contend")) {
    if (!snapshot || arguments.has("--sender") || arguments.has("--yes")) {
      throw Error("--contend only suggests hosts, from a snapshot",
                  "give it --from, and neither hosts nor --yes");
    }
    return print_report(arguments,
                        verify::suggest_hosts(*snapshot, select_port(snapshot->fabric, *port)),
                        &*snapshot);
  }
  verify::Experiment experiment = experiment_from(arguments);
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
       .help = "A host that sends every class; give several to contend a switch port",
       .repeatable = true},
      {"--receiver", "HOST[:DEV[:PORT]]", "The host that they all send to"},
      {"--victim-receiver", "HOST[:DEV[:PORT]]",
       "An idle host near the receiver; probes to it tell a shared lane from a slow receiver"},
      {"--yes", "", "Load the links; without this, only the plan is printed"},
      {"--link-rate", "RATE", "The bottleneck's rate, such as 100Gbit; by default the adapters'"},
      {"--gid-index", "N", "Address by this GID; by default LIDs, or RoCE v2 over IPv4"},
      {"--pkey-index", "N", "The partition, as an index into each port's P_Key table", "0"},
      {"--rdma-cm", "", "On RoCE, connect as storage protocols do; iWARP always does"},
      {"--tolerance", "POINTS", "How far a share may be from the policy's; 5 by default"},
      {"--window", "TIME", "How long each contended phase measures; 2s or less by default"},
      {"--qps", "N", "QPs for each class on each sender; an aggressor has four times that", "2"},
      {"--wait", "HOW", "How agents wait for completions", "auto", {"auto", "poll", "events"}},
      {"--timeout", "TIME", "How long an agent may be silent; it gets thrice that to start", "10s"},
      {"--sl-sweep", "", "Only show which of the 16 SLs carry traffic; POLICY is optional"},
      {"--from", "SNAPSHOT", "Take routes from it, and with --simulate all tables"},
      {"--contend", "SWITCH/PORT", "Only suggest hosts that contend this port; needs --from"},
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
          "each class alone, each sender alone, all together, and together with each class in turn "
          "as an aggressor that has more senders and QPs. Small reads time the classes meanwhile. "
          "High-priority classes are always paced.\n\n"
          "With --simulate it starts no agent and sends nothing. The same flows run on a packet "
          "model, with the tables that the fabric holds, or those in --from.\n\n"
          "The verdict is pass (exit 0) if every share is within the tolerance and every latency "
          "within its bound, and fail (1) if one is not. It is inconclusive (3) if the link was "
          "not saturated, a host was slow or short of CPU, packets were lost, other traffic shared "
          "the link, or the measurements are too uncertain.\n\n"
          "A run tests only the port where its flows compete. One sender tests its own adapter; "
          "several test the switch port where their routes meet.",
      .examples =
          {"ibwarden verify policy.yaml --sender node1 --sender node2 --receiver node3 --yes",
           "ibwarden verify policy.yaml --sender node1 --sender node2 --receiver node3 --simulate",
           "ibwarden verify --sl-sweep --sender node1:mlx5_0 --receiver node2:mlx5_0 --yes",
           "ibwarden verify --from fabric.json --contend leaf001/5",
           "ibwarden verify --reexamine run.json --tolerance 2"},
      .options = combined({verify_options(), simulation_options(), launcher_options(),
                           report_options(), access_options()}),
      .run = run_verify};
}

}  // namespace ibwarden::cli
