#include "ibwarden/audit/audit.hpp"

#include "answer_recording.hpp"
#include "commands.hpp"
#include "counter_reading.hpp"
#include "ibwarden/audit/baseline.hpp"
#include "ibwarden/audit/cable_sheet.hpp"
#include "ibwarden/audit/review.hpp"
#include "ibwarden/formats/plans.hpp"
#include "overwriting.hpp"
#include "reporting.hpp"
#include "route_reading.hpp"
#include "source.hpp"
#include "waiver_option.hpp"

namespace ibwarden::cli {
namespace {

std::optional<audit::JobLists> job_lists(const Arguments& arguments) {
  if (const auto hosts = arguments.text("--hosts")) return {{*hosts, arguments.text("--to")}};
  if (!arguments.has("--to")) return std::nullopt;
  throw Error("--to needs --hosts",
              "give the job's hosts with --hosts, and their servers with --to");
}

void print_cable_sheet(const Arguments& arguments, const Report& report, const Snapshot& snapshot,
                       const Snapshot* baseline) {
  std::vector<std::string> remarks;
  print_sheet(arguments, [&](os::Output& out) {
    remarks = audit::write_cable_sheet(out, report, snapshot, baseline);
  });
  for (const std::string& remark : remarks) log(remark);
}

int run_audit(const Arguments& arguments) {
  audit::Options options{.thresholds = thresholds_from(arguments),
                         .wants_link_health = arguments.has("--link-health"),
                         .wants_every_cable = arguments.has("--cables")};
  sweep::SweepRequest request{.counters = true, .managers = true, .partitions = true};
  const audit::Review review{.job = job_lists(arguments),
                             .compare = arguments.has("--baseline"),
                             .waivers = load_waivers(arguments)};
  std::optional<CablingPlan> plan;
  if (const auto file = arguments.text("--plan"))
    options.plan = &plan.emplace(formats::read_plan(*file));
  options.routes = wants_routes(arguments);
  request.forwarding = wants_live_routes(arguments) || (review.job && !options.routes);
  const std::optional<Snapshot> baseline = take_baseline(arguments);
  options.baseline = baseline ? &*baseline : nullptr;
  request_details(arguments, options, request);
  Snapshot snapshot = load_and_record(arguments, request);
  if (const auto file = arguments.text("--baseline")) {
    audit::check_baseline(baseline.value(), {*file}, snapshot);
  }
  complete_routes(arguments, snapshot);
  if (const auto file = arguments.text("--output")) save_snapshot(*file, snapshot);
  if (arguments.has("--sample")) audit::add_gaps_of_first_reading(baseline.value(), snapshot);
  const Report report = audit::review(snapshot, options, review);
  if (arguments.text("--format") == "csv") {
    print_cable_sheet(arguments, report, snapshot, options.baseline);
  }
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
          "Counters are totals that may be old. With --sample or --baseline, the audit judges how "
          "they changed between two readings: bit error rates, flapping, congestion and dropped "
          "packets, and the traffic of each SL and VL. With --baseline it also says which faults "
          "are fixed, which are still bad, and which are new.\n\n"
          "On HDR and faster links, error correction hides a failing cable from those counters. "
          "--link-health asks NVIDIA's ports for their bit error rates, and compares them with "
          "NVIDIA's limits and with similar links.\n\n"
          "With --hosts it judges only those hosts' adapters and the links that their routes use, "
          "and says which hosts each fault hurts and how much bandwidth they have left. Faults "
          "elsewhere do not change the exit status.\n\n"
          "--format csv is a sheet for the technician, with one row for each faulty cable, sorted "
          "by device and port. Findings that are not about a cable are listed on standard error.",
      .examples = {"ibwarden audit", "ibwarden audit --plan plan.csv",
                   "ibwarden audit --link-health -o today.json",
                   "ibwarden audit --sample 10s --threshold ber=1e-13",
                   "ibwarden audit --baseline yesterday.json -o today.json --waivers waivers.csv",
                   "ibwarden audit --from ibnetdiscover.txt --format json",
                   "ibwarden audit --hosts 'node000[01-16]' --to 'node000[31-32]'",
                   "ibwarden audit --baseline yesterday.json --report-file cables.csv"},
      .options = combined(
          {{{"-o,--output", "FILE", "Save the snapshot, with its counters"}},
           {{"--plan", "FILE", "Compare the cables with a CSV or NDT plan, or a topology file"}},
           {{"--hosts", "LIST", "Judge only these hosts, and the links between them"},
            {"--to", "LIST",
             "Judge the links between --hosts and these hosts, such as their storage servers"}},
           counter_options(),
           {waiver_option()},
           route_options(),
           report_options_with_csv(),
           recording_options(),
           source_options()}),
      .run = run_audit,
      .renews = renews_snapshot,
      .reports_in_csv = true};
}

}  // namespace ibwarden::cli
