#include "commands.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/formats/plans.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/text/strings.hpp"
#include "listing.hpp"
#include "overwriting.hpp"
#include "partition_naming.hpp"
#include "reporting.hpp"
#include "source.hpp"

namespace ibwarden::cli {
namespace {

void write_for_slurm(os::Output& out, const Fabric& fabric) {
  formats::write_slurm_topology(out, fabric);
  const std::vector<NodeId> unknown = formats::adapters_unknown_to_slurm(fabric);
  if (unknown.empty()) return;
  const Node& example = fabric.node(unknown.front());
  log(fmt::format(
      "left out {} without a host's name, such as '{}' ({}); name them with --node-name-map",
      text::counted(unknown.size(), "adapter"), example.name(), example.guid));
}

std::string format_to_save(const Arguments& arguments) {
  if (!arguments.has("--format")) {
    const std::string file = text::lower(arguments.text("--output").value_or(""));
    if (file.ends_with(".csv")) return "csv";
    if (file.ends_with(".dot")) return "dot";
  }
  return *arguments.text("--format");
}

void write_fabric_as(const Arguments& arguments, os::Output& out, const Snapshot& snapshot) {
  const std::string format = format_to_save(arguments);
  if (format == "csv") return formats::write_plan(out, snapshot.fabric);
  if (format == "dot") return formats::write_dot(out, snapshot.fabric, arguments.has("--all"));
  if (format == "slurm") return write_for_slurm(out, snapshot.fabric);
  if (format == "ibnetdiscover") return formats::write_ibnetdiscover(out, snapshot);
  formats::write_snapshot(out, snapshot);
}

bool saves_a_snapshot(const Arguments& arguments) {
  constexpr std::array kOthers = {"csv", "dot", "slurm", "ibnetdiscover"};
  return std::ranges::count(kOthers, format_to_save(arguments)) == 0;
}

bool renews_for_discover(const Arguments& arguments, std::string_view output,
                         std::string_view input) {
  return saves_a_snapshot(arguments) && renews_snapshot(arguments, output, input);
}

int run_discover(const Arguments& arguments) {
  const std::string format = *arguments.text("--format");
  const auto file = arguments.text("--output");
  if (format != "text" && asks_for_listing(arguments)) {
    throw Error("--list and the filters apply only to text", "leave them out, or --format");
  }
  const bool reports = format == "html" || format == "junit" || format == "prometheus";
  if (!reports && arguments.has("--report-file")) {
    throw Error(fmt::format("--report-file does not take {} here", format), "save it with -o");
  }
  sweep::SweepRequest request{.counters = arguments.has("--counters"),
                              .forwarding = arguments.has("--routes"),
                              .managers = arguments.has("--managers"),
                              .partitions = lists_partitions(arguments)};
  if (arguments.has("--qos")) request.qos = sweep::QosDepth::diagonal;
  const Snapshot snapshot = load_snapshot(arguments, request);
  Report report = report_on(snapshot);
  const bool lists = format == "text" && (!file || asks_for_listing(arguments));
  const auto tables = lists ? listing_of(arguments, snapshot) : std::vector<Table>();
  const auto write_fabric = [&](os::Output& out) { write_fabric_as(arguments, out, snapshot); };
  if (file && may_replace(*file, snapshot, saves_a_snapshot(arguments))) {
    os::replace_file(*file, write_fabric);
  } else if (file) {
    report.complete = false;
  }

  if (reports) return print_report(arguments, report, &snapshot);
  if (format == "text") {
    os::write_stdout([&](os::Output& out) {
      for (const Table& table : tables) {
        report::write_table(out, table);
        out.write("\n");
      }
    });
    return print_report(arguments, report);
  }
  if (!file) os::write_stdout(write_fabric);
  for (const Finding& finding : report.findings) log("incomplete: " + finding.message);
  return report.exit_status();
}

}  // namespace

Command discover_command() {
  return {
      .name = "discover",
      .summary = "Find the fabric's nodes and links, and list or save them",
      .description =
          "Scans by directed route, so it needs no subnet manager, and only reads. Whatever does "
          "not answer is named, the rest is still found, and the exit status is 3.\n\n"
          "-o saves a snapshot, which every command that takes --from can read. With --format it "
          "saves that format instead: csv is a plan for audit --plan, dot is a drawing for "
          "Graphviz, and slurm is a topology.conf. html, junit and prometheus are reports, which "
          "--report-file saves; html has a map. Without --format, a file that ends in .csv or .dot "
          "gets that format.",
      .examples = {"ibwarden discover -o fabric.json", "ibwarden discover --name leaf001",
                   "ibwarden discover --from ibnetdiscover.txt --list switches",
                   "ibwarden discover --format csv -o plan.csv"},
      .options = combined(
          {{{"-o,--output", "FILE", "Save the fabric in this file"},
            {"--format",
             "FORMAT",
             "What to print or save",
             "text",
             {"text", "json", "ibnetdiscover", "csv", "dot", "slurm", "html", "junit",
              "prometheus"}},
            report_file_option(),
            {"--counters", "", "Read the port counters too"},
            {"--routes", "", "Read the forwarding tables too"},
            {"--qos", "", "Read each port's SL-to-VL and arbitration tables too"},
            {"--managers", "", "Ask each subnet manager for its state too"},
            {"--partitions", "", "Read the P_Key tables too, and list each partition's members"},
            {"--all", "", "List every place that was not seen; with dot, draw every cable"}},
           listing_options(),
           partition_name_options(),
           source_options()}),
      .run = run_discover,
      .renews = renews_for_discover};
}

}  // namespace ibwarden::cli
