#include "ibwarden/audit/audit.hpp"

#include "commands.hpp"
#include "counter_reading.hpp"
#include "ibwarden/audit/baseline.hpp"
#include "ibwarden/formats/plans.hpp"
#include "overwriting.hpp"
#include "reporting.hpp"
#include "route_reading.hpp"
#include "source.hpp"
#include "waiver_option.hpp"

namespace ibwarden::cli {
namespace {

int run_audit(const Arguments& arguments) {
  audit::Options options{.thresholds = thresholds_from(arguments)};
  sweep::SweepRequest request{.counters = true, .managers = true, .partitions = true};
  const std::vector<audit::Waiver> waivers = load_waivers(arguments);
  std::optional<CablingPlan> plan;
  if (const auto file = arguments.text("--plan"))
    options.plan = &plan.emplace(formats::read_plan(*file));
  options.routes = wants_routes(arguments);
  request.forwarding = wants_live_routes(arguments);
  const std::optional<Snapshot> baseline = take_baseline(arguments);
  options.baseline = baseline ? &*baseline : nullptr;
  request_details(arguments, options, request);
  Snapshot snapshot = load_snapshot(arguments, request);
  if (const auto file = arguments.text("--baseline")) {
    audit::check_baseline(baseline.value(), {*file}, snapshot);
  }
  complete_routes(arguments, snapshot);
  if (const auto file = arguments.text("--output")) save_snapshot(*file, snapshot);
  if (arguments.has("--sample")) audit::add_gaps_of_first_reading(baseline.value(), snapshot);
  Report report = audit::audit(snapshot, options);
  audit::apply_waivers(report, snapshot.fabric, waivers);
  return print_report(arguments, report, &snapshot, options.baseline);
}

}  // namespace

Command audit_command() {
  return {
      .name = "audit",
      .summary = "Find slow links, bad cables and other faults",
      .description =
          "Scans the fabric, reads every port's counters, and names both ends of each cable to "
          "look at. It only reads, and never clears a counter. From a file, it runs the checks "
          "that the file has the data for, and lists the others as not checked.\n\n"
          "Counters are totals that may be old. With --sample or --baseline it judges what they "
          "did between two readings: bit error rates, flapping, congestion and dropped packets, "
          "and the traffic of each SL and VL.",
      .examples = {"ibwarden audit", "ibwarden audit --plan plan.csv",
                   "ibwarden audit --sample 10s --threshold ber=1e-13",
                   "ibwarden audit --baseline yesterday.json -o today.json --waivers waivers.csv",
                   "ibwarden audit --from ibnetdiscover.txt --format json"},
      .options = combined(
          {{{"-o,--output", "FILE", "Save the snapshot, with its counters"}},
           {{"--plan", "FILE", "Compare the cables with a CSV or NDT plan, or a topology file"}},
           counter_options(),
           {waiver_option()},
           route_options(),
           report_options(),
           source_options()}),
      .run = run_audit,
      .renews = renews_snapshot};
}

}  // namespace ibwarden::cli
