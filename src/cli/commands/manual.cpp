#include "catalogue.hpp"
#include "commands.hpp"
#include "help.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {
namespace {

// Lines of text, with a blank one between paragraphs, as roff takes them.
std::string roff(std::string_view words, std::string_view paragraph = ".PP") {
  std::vector<std::string> lines;
  const std::string wrapped = text::wrapped(words, 24);
  for (const std::string_view line : text::split(wrapped, '\n')) {
    std::string& escaped = lines.emplace_back(line.empty() ? paragraph : "");
    for (const char c : text::trim(line)) {
      if (escaped.empty() && (c == '.' || c == '\'')) escaped = "\\&";
      escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : std::string(1, c);
    }
  }
  return text::join(lines, "\n");
}

void write_command_section(os::Output& out, const Command& command) {
  out.print(".SS {}\n.ft B\n{}\n.ft R\n.PP\n{}.\n", command.name, roff(usage_of(command)),
            roff(command.summary));
  if (!command.description.empty()) out.print(".PP\n{}\n", roff(command.description));
  for (const Option& option : command.options) {
    out.print(".TP\n\\fB{}\\fR\n{}\n", roff(spelling_of(option)), roff(explanation_of(option)));
  }
  for (const std::string_view example : command.examples) out.print(".TP\n$\n{}\n", roff(example));
}

void write_manual(os::Output& out) {
  out.write(".\\\" Made by: ibwarden manual\n.TH IBWARDEN 1 2026-12-25 \"ibwarden " IBWARDEN_VERSION
            "\"\n"
            ".SH NAME\nibwarden \\- InfiniBand subnet and QoS toolkit\n"
            ".SH SYNOPSIS\n.B ibwarden\n.I COMMAND\n.RI [ ARGUMENT ...]\n.SH COMMANDS\n");
  for (const Command& command : all_commands()) {
    if (command.run != nullptr) write_command_section(out, command);
  }
  out.write(".SH RULES\n");
  for (const Rule& rule : all_rules()) {
    out.print(".TP\n\\fB{}\\fR ({})\n{}\n", roff(rule.name), to_string(rule.severity),
              roff(fmt::format("{} Next step: {}.", rule.meaning, rule.fix), ".IP"));
  }
  out.write(
      ".SH EXIT STATUS\n.TP\n0\nNo warning or error, or the verdict is pass.\n"
      ".TP\n1\nWarnings or errors were found, or the verdict is fail.\n"
      ".TP\n2\nBad usage or input.\n"
      ".TP\n3\nSomething asked for went unanswered, the verdict is inconclusive, or the\n"
      "command was interrupted. This wins over 1.\n"
      ".SH SEE ALSO\n.BR ibwarden\\-policy (5),\n.BR opensm (8)\n");
}

int run_manual(const Arguments& /*arguments*/) {
  os::write_stdout(write_manual);
  return 0;
}

}  // namespace

Command manual_command() {
  return {.name = "manual",
          .summary = "Print the man page, with every command and rule",
          .examples = {"ibwarden manual | man -l -"},
          .run = run_manual};
}

}  // namespace ibwarden::cli
