#include "commands.hpp"
#include "ibwarden/fabric/extent.hpp"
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
  log(
      fmt::format("left out {} with no host name in the description, such as '{}' ({}); name them "
                  "with --node-name-map",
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

// A sweep reads whatever is asked for, but a file given with --from may not hold it.
std::vector<NotChecked> parts_not_in_file(const sweep::SweepRequest& request,
                                          const Snapshot& snapshot) {
  std::vector<NotChecked> absent;
  const auto expect = [&](bool is_asked_for, bool is_there, const char* what) {
    if (is_asked_for && !is_there) absent.push_back({what, "this file does not hold them"});
  };
  expect(request.counters, snapshot.counters.has_value(), "port counters");
  expect(request.forwarding, snapshot.forwarding.has_value(), "forwarding tables");
  expect(request.qos != sweep::QosDepth::none, snapshot.qos.has_value(), "QoS tables");
  expect(request.managers, snapshot.managers.has_value(), "subnet managers");
  expect(request.partitions, snapshot.partitions.has_value(), "P_Key tables");
  return absent;
}

int run_discover(const Arguments& arguments) {
  const std::string format = *arguments.text("--format");
  const auto file = arguments.text("--output");
  if (format != "text" && asks_for_listing(arguments)) {
    throw Error("--list, --name, --guid and --lid apply only to text output",
                "leave them out, or leave out --format");
  }
  const bool reports = format == "html" || format == "junit" || format == "prometheus";
  if (!reports && arguments.has("--report-file")) {
    throw Error(fmt::format("--report-file does not take the format {} in discover", format),
                "use -o to save the fabric in that format");
  }
  sweep::SweepRequest request{.counters = arguments.has("--counters"),
                              .forwarding = arguments.has("--routes"),
                              .managers = arguments.has("--managers"),
                              .partitions = lists_partitions(arguments)};
  if (arguments.has("--qos")) request.qos = sweep::QosDepth::diagonal;
  Snapshot snapshot = load_snapshot(arguments, request);
  if (const auto gap = gap_in_extent(snapshot)) snapshot.gaps.push_back(*gap);
  Report report = report_on(snapshot);
  const std::vector<NotChecked> absent = parts_not_in_file(request, snapshot);
  report.not_checked.insert(report.not_checked.end(), absent.begin(), absent.end());
  for (const std::string& name : names_not_found(arguments, snapshot.fabric)) {
    report.not_checked.push_back({name, "no node in the fabric has this name"});
  }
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
  for (const auto& [what, why] : absent) log(fmt::format("not checked: {}: {}", what, why));
  return report.exit_status();
}

}  // namespace

Command discover_command() {
  return {
      .name = "discover",
      .summary = "Find the fabric's nodes and links, and list or save them",
      .description =
          "Scans the fabric by directed route, so it needs no subnet manager. It changes nothing. "
          "If a node does not answer, the report names it, the scan goes on, and the exit status "
          "is 3. The status is also 3 if the local port has no link, or if a file is cut short or "
          "holds more than one fabric.\n\n"
          "-o saves a snapshot, which every command that takes --from can read. With --format it "
          "saves that format instead: csv is a plan for audit --plan, dot is a drawing for "
          "Graphviz, and slurm is a topology.conf. The formats html, junit and prometheus are "
          "reports, so save them with --report-file. The html report has a map. Without --format, "
          "a file that ends in .csv or .dot "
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
