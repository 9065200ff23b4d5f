#include <algorithm>
#include <map>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/report/run.hpp"
#include "ibwarden/text/strings.hpp"
#include "markup.hpp"
#include "order.hpp"
#include "outcome.hpp"
#include "spots.hpp"

namespace ibwarden::report {
namespace {

constexpr std::size_t kPlacesInTestCase = 50;

struct TestCase {
  enum class Result { passed, failure, error, skipped };

  std::string name;
  Result result = Result::passed;
  std::string type;
  std::string message;
  std::vector<std::string> lines;
};

using Result = TestCase::Result;

// This case is always present under the same name, so that a CI server can track it across builds.
TestCase outcome_case(const Run& run) {
  std::string message = text::join(run.problems, "; ");
  if (message.empty() && run.report && run.report->exit_status() == run.exit_status) {
    message = outcome_in_words(*run.report);
  }
  if (message.empty()) message = fmt::format("exit status {}; see standard error", run.exit_status);
  std::vector<std::string> lines = {message};
  if (run.report) {
    lines.insert(lines.end(), run.report->headlines.begin(), run.report->headlines.end());
  }
  const Result bad = run.exit_status == 1 ? Result::failure : Result::error;
  return {"outcome", run.exit_status == 0 ? Result::passed : bad,
          fmt::format("exit {}", run.exit_status), message, lines};
}

// The case is named after the finding's place, because the message holds figures that change from
// run to run.
TestCase finding_case(const Finding& finding, bool fails, bool every_place) {
  TestCase test{
      .name = finding.rule,
      .result = fails ? Result::failure : Result::passed,
      .type = to_string(finding.severity),
      .message = finding.message + change_mark(finding),
      .lines = {to_string(finding.severity) + ": " + finding.message + change_mark(finding)}};
  const std::vector<Spot> spots = spots_of(finding.where);
  if (!spots.empty()) {
    const Spot& first = spots.front();
    test.name += " at " + (first.file ? to_string(*first.file) : name_of(*first.near_end));
  }
  const std::size_t shown = every_place ? spots.size() : std::min(spots.size(), kPlacesInTestCase);
  for (std::size_t i = 0; i < shown; ++i) test.lines.push_back("at " + describe(spots[i]));
  if (shown < spots.size()) {
    test.lines.push_back(
        fmt::format("and {} more; --all lists them", text::with_commas(spots.size() - shown)));
  }
  if (!finding.hurts.empty()) test.lines.push_back("hosts: " + finding.hurts);
  if (!finding.fix.empty()) test.lines.push_back("fix: " + finding.fix);
  return test;
}

std::vector<TestCase> cases_of(const Run& run, bool every_place) {
  std::vector<TestCase> cases = {outcome_case(run)};
  if (!run.report) return cases;
  for (const Finding* finding : worst_first(*run.report)) {
    const bool fails = run.exit_status != 0 && finding->severity != Severity::info;
    cases.push_back(finding_case(*finding, fails, every_place));
  }
  if (run.report->fixed) {
    for (const Finding& finding : *run.report->fixed) {
      cases.push_back(finding_case(finding, false, every_place));
      cases.back().name.insert(0, "fixed: ");
      cases.back().lines.front() = "fixed: in the baseline, " + finding.message;
    }
  }
  for (const auto& [what, why] : run.report->not_checked) {
    cases.push_back({"not checked: " + what, Result::skipped, "not checked", why, {why}});
  }
  // Some CI servers keep only one of the cases that share a name.
  std::map<std::string, std::size_t> uses;
  for (TestCase& test : cases) {
    if (const std::size_t use = ++uses[test.name]; use > 1) test.name += fmt::format(" ({})", use);
  }
  return cases;
}

void write_case(os::Output& out, const TestCase& test, const std::string& class_name) {
  constexpr std::array kElements = {"system-out", "failure", "error", "skipped"};
  const char* element = kElements.at(number(test.result));
  out.print("    <testcase classname=\"{}\" name=\"{}\" time=\"0\">\n      <{}", class_name,
            markup_escaped(test.name), element);
  if (test.result != Result::passed) {
    out.print(R"( type="{}" message="{}")", test.type, markup_escaped(test.message));
  }
  out.write(">");
  for (const std::string& line : test.lines) out.print("{}\n", markup_escaped(line));
  out.print("</{}>\n    </testcase>\n", element);
}

void write_properties(os::Output& out, const Provenance& provenance) {
  if (provenance.version.empty()) return;
  const auto write = [&](std::string_view name, const std::string& value) {
    out.print("      <property name=\"{}\" value=\"{}\"/>\n", name, markup_escaped(value));
  };
  out.write("    <properties>\n");
  write("generated_at", provenance.generated_at);
  write("version", provenance.version);
  write("command", provenance.command);
  out.write("    </properties>\n");
}

void write_as_suite_output(os::Output& out, const Report& report) {
  const std::string plain = os::write_to_string([&](os::Output& to) { write_text(to, report); });
  out.write("    <system-out>");
  for (const std::string_view line : text::split(text::trim(plain), '\n')) {
    out.print("{}\n", markup_escaped(line));
  }
  out.write("</system-out>\n");
}

}  // namespace

void write_junit(os::Output& out, const Run& run, bool every_place) {
  if (failed_after_passing(run)) return write_junit(out, with_incomplete_report(run), every_place);
  const std::vector<TestCase> cases = cases_of(run, every_place);
  const auto count = [&](Result result) {
    return std::ranges::count(cases, result, &TestCase::result);
  };
  const std::string subject = run.command + (run.name.empty() ? "" : " (" + run.name + ")");
  const std::string totals =
      fmt::format(R"(name="ibwarden {}" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                  markup_escaped(subject), cases.size(), count(Result::failure),
                  count(Result::error), run.took.count());
  // Servers take the last dot to end the package, and the format's timestamp has no zone.
  std::string class_name = markup_escaped(subject);
  std::ranges::replace(class_name, '.', '_');
  std::string started = os::timestamp(run.started);
  started.pop_back();

  out.print("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", totals);
  out.print("  <testsuite {} skipped=\"{}\" timestamp=\"{}\">\n", totals, count(Result::skipped),
            started);
  write_properties(out, run.provenance);
  for (const TestCase& test : cases) write_case(out, test, "ibwarden." + class_name);
  if (run.report) write_as_suite_output(out, *run.report);
  out.write("  </testsuite>\n</testsuites>\n");
}

}  // namespace ibwarden::report
