#include "reporting.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "ibwarden/report/html.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {

Options report_options() {
  return {{"--format", "FORMAT", "How to print the report", "text", {"text", "json", "html"}},
          {"--all", "", "List every place of every finding"}};
}

int print_report(const Arguments& arguments, const Report& report, const Snapshot* snapshot) {
  os::write_stdout([&](os::Output& out) {
    if (arguments.text("--format") == "json") return report::write_json(out, report);
    if (arguments.text("--format") == "html") {
      return report::write_html(out, report, {.snapshot = snapshot});
    }
    const bool colour = os::is_terminal(STDOUT_FILENO) && std::getenv("NO_COLOR") == nullptr;
    report::write_text(out, report, {colour, arguments.has("--all")});
  });
  return report.exit_status();
}

void log(std::string_view line) {
  std::fprintf(stderr, "ibwarden: %s\n", text::printable(line).c_str());
}

}  // namespace ibwarden::cli
