#include "commands.hpp"
#include "fleet_testing.hpp"
#include "launching.hpp"
#include "loading.hpp"
#include "reporting.hpp"
#include "simulating.hpp"
#include "source.hpp"

namespace ibwarden::cli {
namespace {

int reexamine_scan(const Arguments& arguments) {
  refuse_beside_reexamine(arguments, {"--hosts", "--link-rate", "--output", "--simulate", "--from",
                                      "--changed-since", "--sl", "--dscp", "--slow"});
  os::TextInput input =
      os::TextInput::open(arguments.text("--reexamine").value(), fleet::kLargestRecord);
  if (fleet::purpose_of_record(input) != fleet::Purpose::scan) {
    throw Error({input.name()}, "not a record of perf scan",
                "give a file that 'ibwarden perf scan -o' wrote, and do not reorder its JSON keys");
  }
  return print_report(arguments, judge(fleet::read_record(input)));
}

int run_scan(const Arguments& arguments) {
  if (arguments.has("--reexamine")) return reexamine_scan(arguments);
  fleet::Order order = {.purpose = fleet::Purpose::scan, .experiment = experiment_from(arguments)};
  order.sl = static_cast<ServiceLevel>(arguments.number("--sl", 0, kServiceLevels - 1).value());
  order.dscp = arguments.number("--dscp", 0, 63);
  return test_fleet(arguments, std::move(order));
}

Options scan_options() {
  return {{"--yes", "", "Load the links; without this, only the plan is printed"},
          {"--from", "SNAPSHOT",
           "Take the routes from this snapshot; with --simulate, take all tables from it"},
          {"--sl", "N", "The service level to write on", "0"},
          {"--dscp", "N", "On RoCE, the DSCP to write with; choose a lossless one"},
          {"--window", "TIME", "How long each round measures; 1s by default"},
          {"-o,--output", "FILE", "Save the record: every pair, its route and its rate"},
          {"--reexamine", "FILE", "Judge a saved record again, and send nothing"}};
}

}  // namespace

Command perf_scan_command() {
  return {
      .name = "perf scan",
      .summary = "Measure every adapter and link between some hosts, and name the slow ones",
      .description =
          "Starts an agent on each host, and sends writes between pairs of adapters. The pairs of "
          "a round share no cable, and a few rounds fill every port in turn. A port that reaches "
          "less than 90% of its line rate is measured again with adapters that are known to be "
          "fast. A loopback test then shows whether the adapter or its cable is slow.\n\n"
          "Even with --yes it refuses to run while the counters show other traffic on the links. "
          "With --simulate it sends nothing, and runs the same rounds on a packet model.\n\n"
          "The exit status is 1 if something is slow, and 3 if a host was absent or a port could "
          "not be judged.",
      .examples = {"ibwarden perf scan --hosts 'node[1-4]' --yes",
                   "ibwarden perf scan --hosts all --simulate --slow leaf001/5=50%"},
      .options = combined({fleet_options(), scan_options(), loading_options(), simulation_options(),
                           launcher_options(), report_options(), access_options()}),
      .run = run_scan};
}

}  // namespace ibwarden::cli
