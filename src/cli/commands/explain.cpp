#include "arguments.hpp"
#include "catalogue.hpp"
#include "commands.hpp"
#include "ibwarden/os/output.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {
namespace {

void write_rule(os::Output& out, const Rule& rule) {
  out.print("{} ({})\n{}\n{}\n", rule.name, to_string(rule.severity),
            text::wrapped(rule.meaning, 2),
            text::wrapped(fmt::format("Next step: {}.", rule.fix), 2));
}

int run_explain(const Arguments& arguments) {
  const std::string wanted = text::lower(arguments.text("RULE").value_or(""));
  std::vector<Rule> chosen;
  std::vector<std::string> known;
  for (const Rule& rule : all_rules()) {
    known.emplace_back(rule.name);
    if (wanted.empty() || rule.name == wanted || rule.name.starts_with(wanted + ".")) {
      chosen.push_back(rule);
    }
  }
  if (chosen.empty()) {
    const auto meant = text::nearest(wanted, known);
    throw Error(
        fmt::format("there is no rule '{}'", wanted),
        meant ? fmt::format("did you mean '{}'?", *meant) : "'ibwarden explain' lists them");
  }
  os::write_stdout([&](os::Output& out) {
    for (const Rule& rule : chosen) {
      if (&rule != chosen.data()) out.write("\n");
      write_rule(out, rule);
    }
  });
  return 0;
}

}  // namespace

Command explain_command() {
  return {
      .name = "explain",
      .summary = "Say what a finding means, its usual causes and the next step",
      .examples = {"ibwarden explain scan.incomplete"},
      .options = {{"RULE", "", "A rule, or a family of rules such as link; by default every rule"}},
      .run = run_explain};
}

}  // namespace ibwarden::cli
