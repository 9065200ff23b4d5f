#include "reporting.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <new>

#include "catalogue.hpp"
#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/report/html.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/report/run.hpp"
#include "ibwarden/text/strings.hpp"
#include "overwriting.hpp"

namespace ibwarden::cli {

struct Delivery {
  report::Run run;
  std::optional<std::string> file;
  // JUnit and metrics contain the exit status, so they are written only when the command has ended.
  bool at_the_end = false;
  bool is_written = false;

  void write(const os::Writer& writer) {
    if (file) {
      os::replace_file(*file, writer);
    } else {
      os::write_stdout(writer);
    }
    is_written = true;
  }
};

namespace {

constexpr int kStatusOfBadInput = 2;
constexpr int kStatusOfUnanswered = 3;

bool declares(const Command& command, std::string_view key) {
  return std::ranges::find(command.options, key, &Option::key) != command.options.end();
}

// The format that the file name's ending stands for, or an empty string.
std::string format_named_by(const std::string& path) {
  const std::string ending = text::lower(std::filesystem::path(path).extension().string());
  if (ending == ".html" || ending == ".htm") return "html";
  if (ending == ".xml") return "junit";
  if (ending == ".prom") return "prometheus";
  if (ending == ".csv") return "csv";
  return ending == ".json" ? "json" : "";
}

// Bad output options are refused before the command starts, because some commands disturb a fabric.
void plan_delivery(const Command& command, Arguments& arguments, Delivery& plan) {
  plan.file = arguments.text("--report-file");
  if (plan.file && !arguments.has("--format")) {
    arguments.set("--format", {format_named_by(*plan.file)}, "");
  }
  const std::string format = *arguments.text("--format");
  const bool for_programs = format == "junit" || format == "prometheus";
  const bool is_sheet = format == "csv" && command.reports_in_csv;
  if (plan.file) {
    if (plan.file->empty()) throw arguments.invalid("--report-file", "the name of a file");
    if (format != "html" && format != "json" && !for_programs && !is_sheet) {
      throw Error(
          fmt::format("--report-file needs a format for {}", *plan.file),
          fmt::format("give --format html, json, junit or prometheus, or end the name in .html, "
                      ".json, .xml{}",
                      command.reports_in_csv ? ", .prom or .csv" : " or .prom"));
    }
    if (!plan.file->starts_with("/dev/")) {
      const os::StagedFile trial(*plan.file, "");
      plan.run.name = std::filesystem::path(*plan.file).stem();
    }
  }
  const auto saved = declares(command, "--output") ? arguments.text("--output") : std::nullopt;
  if (saved && (format == "html" || for_programs || is_sheet) &&
      format_named_by(*saved) == format) {
    throw Error(fmt::format("-o would not put the {} report in {}", format, *saved),
                "give --report-file instead");
  }
  plan.at_the_end = for_programs;
}

// A page or JSON file of an earlier run may show a pass, and could be taken for this run's result.
void warn_of_stale_report(const Delivery& delivery) {
  std::error_code ignored;
  if (delivery.is_written || !delivery.file ||
      !std::filesystem::is_regular_file(*delivery.file, ignored))
    return;
  log(fmt::format("{} was not updated; it does not show the result of this run", *delivery.file));
}

void write_page(os::Output& out, const Report& report, const Snapshot* snapshot,
                const Snapshot* earlier, const Arguments& arguments) {
  const std::vector<Rule> rules = all_rules();
  std::vector<report::KnownCable> cables;
  if (earlier != nullptr) cables = report::cables_of(*earlier);
  report::write_html(out, report,
                     {.snapshot = snapshot,
                      .known_cables = cables,
                      .made_by = to_string(provenance_of(arguments)),
                      .every_place = arguments.has("--all"),
                      .command = arguments.delivery->run.command,
                      .rules = rules});
}

}  // namespace

Option report_file_option() {
  return {"--report-file", "FILE",
          "Write the report to this file, replacing it atomically; the ending .html, .json, .xml "
          "or .prom chooses the format, and so does .csv for audit"};
}

Options report_options() {
  return {{"--format",
           "FORMAT",
           "How to print the report",
           "text",
           {"text", "json", "html", "junit", "prometheus"}},
          report_file_option(),
          {"--all", "", "List every place of every finding"}};
}

Options report_options_with_csv() {
  Options options = report_options();
  options.front().choices.emplace_back("csv");
  return options;
}

int run_and_report(const Command& command, Arguments arguments) {
  Delivery delivery;
  arguments.delivery = &delivery;
  report::Run& run = delivery.run;
  run = {.command = std::string(command.name), .started = std::chrono::system_clock::now()};
  refuse_to_overwrite_inputs(command, arguments);
  if (declares(command, "--report-file")) plan_delivery(command, arguments, delivery);

  const auto start = os::Clock::now();
  try {
    run.exit_status = command.run(arguments);
  } catch (...) {
    Failure failure = log_current_exception();
    run.exit_status = failure.exit_status;
    run.problems = std::move(failure.problems);
  }
  if (!delivery.at_the_end) {
    warn_of_stale_report(delivery);
    return run.exit_status;
  }
  run.took = os::Clock::now() - start;
  run.provenance = provenance_of(arguments);
  delivery.write([&](os::Output& out) {
    if (arguments.text("--format") == "prometheus") return report::write_metrics(out, run);
    report::write_junit(out, run, arguments.has("--all"));
  });
  return run.exit_status;
}

report::Provenance provenance_of(const Arguments& arguments) {
  return {os::timestamp(), IBWARDEN_VERSION, arguments.command_line};
}

int print_report(const Arguments& arguments, const Report& report, const Snapshot* snapshot,
                 const Snapshot* earlier) {
  const std::string format = *arguments.text("--format");
  Delivery& delivery = *arguments.delivery;
  const bool terminal = os::is_terminal(STDOUT_FILENO);
  if (format == "text" || (terminal && delivery.file)) {
    const bool colour = terminal && std::getenv("NO_COLOR") == nullptr;
    report::TextStyle style{.colour = colour, .every_place = arguments.has("--all")};
    // Scripts compare the text of two runs, so piped text has no timestamp, unless it records a
    // drill or a rollout.
    const bool is_evidence = report.policy || !report.commands.empty();
    if (terminal || is_evidence) style.made_by = to_string(provenance_of(arguments));
    os::write_stdout([&](os::Output& out) { report::write_text(out, report, style); });
  }
  if (format == "json") {
    delivery.write(
        [&](os::Output& out) { report::write_json(out, report, provenance_of(arguments)); });
  } else if (format == "html") {
    delivery.write([&](os::Output& out) { write_page(out, report, snapshot, earlier, arguments); });
  } else if (delivery.at_the_end) {
    delivery.run.report = report;
  }
  return report.exit_status();
}

void print_sheet(const Arguments& arguments, const os::Writer& writer) {
  arguments.delivery->write(writer);
}

void try_output(const Arguments& arguments) {
  const auto path = arguments.text("--output");
  if (path && !path->starts_with("/dev/")) const os::StagedFile trial(*path, "");
}

void refuse_beside_reexamine(const Arguments& arguments, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (arguments.has(key))
      throw Error(fmt::format("--reexamine does not take {}", key),
                  "leave it out, because the saved record has all that is needed");
  }
}

bool wants_page(const Arguments& arguments) { return arguments.text("--format") == "html"; }

Failure log_current_exception() {
  Failure failure{kStatusOfUnanswered};
  try {
    throw;
  } catch (const Error& error) {
    failure.exit_status = kStatusOfBadInput;
    for (const Problem& problem : error.problems()) failure.problems.push_back(to_string(problem));
  } catch (const os::Interrupted&) {
    failure.problems = {"interrupted"};
  } catch (const std::bad_alloc&) {
    failure.problems = {"out of memory"};
  } catch (const std::exception& error) {
    failure.problems = {fmt::format("internal error: {}; please report it", error.what())};
  }
  for (const std::string& problem : failure.problems) log(problem);
  return failure;
}

void log(std::string_view line) {
  std::fprintf(stderr, "ibwarden: %s\n", text::printable(line).c_str());
}

}  // namespace ibwarden::cli
