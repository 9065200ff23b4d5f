#include "man_pages.hpp"

#include <algorithm>

#include "catalogue.hpp"
#include "help.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {
namespace {

std::string roff_line(std::string_view line) {
  std::string escaped = line.starts_with('.') ? "\\&" : "";
  for (const char c : line) {
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return escaped;
}

// Paragraphs have a blank line between them. Roff wants its input lines under 80 bytes.
std::string roff(std::string_view words, std::string_view paragraph = ".PP") {
  std::vector<std::string> lines;
  const std::string wrapped = text::wrapped(words, 40);
  for (const std::string_view line : text::split(wrapped, '\n')) {
    lines.push_back(line.empty() ? std::string(paragraph) : roff_line(text::trim(line)));
  }
  return text::join(lines, "\n");
}

template <typename Body>
ManPage man_page(const std::string& name, unsigned section, std::string summary, Body body) {
  summary.replace(0, 1, text::lower(summary.substr(0, 1)));
  return {name, section, os::write_to_string([&](os::Output& out) {
            std::string title = name;
            std::ranges::transform(title, title.begin(),
                                   [](unsigned char c) { return std::toupper(c); });
            out.print(".TH {} {} {} \"ibwarden {}\"\n.nh\n.ad l\n.SH NAME\n{} \\-\n{}\n",
                      roff_line(title), section, IBWARDEN_DATE, IBWARDEN_VERSION, roff_line(name),
                      roff(summary));
            body(out);
          })};
}

void write_members(os::Output& out, std::string_view prefix) {
  out.write(".SH COMMANDS\n");
  for (const Job& job : jobs_under(prefix)) {
    out.print(".SS {}\n", roff_line(job.heading));
    for (const Command& command : job.commands) {
      out.print(".TP\n.BR {} (1)\n{}.\n", roff_line(page_name(command.name)),
                roff(command.summary));
    }
  }
}

void write_ending(os::Output& out, std::string_view group) {
  out.write(
      ".SH EXIT STATUS\n.TP\n0\nNo warning or error, or the verdict is pass.\n"
      ".TP\n1\nWarnings or errors were found, or the verdict is fail.\n"
      ".TP\n2\nBad usage or input.\n"
      ".TP\n3\nSomething asked for went unanswered, the verdict is inconclusive, or the\n"
      "command was interrupted.\nIf 1 also applies, the status is 3.\n.SH SEE ALSO\n");
  out.print(".BR {} (1),\n.BR ibwarden\\-policy (5),\n.BR ibwarden\\-rules (7)\n", group);
}

void write_overview_page(os::Output& out) {
  out.print(
      ".SH SYNOPSIS\n.B ibwarden\n.I COMMAND\n.RI [ ARGUMENT ...]\n.br\n"
      ".B ibwarden \\-\\-version\n.SH DESCRIPTION\n{}\n",
      roff(
          "ibwarden discovers an InfiniBand fabric, audits its links, turns a short policy into "
          "OpenSM's QoS files, reads the ports back, sends traffic to prove that the classes are "
          "isolated, and times subnet-manager failovers. When it could not see or measure "
          "something, "
          "it says so.\n\nA command that disturbs a fabric only prints its plan unless it is given "
          "--yes. No command clears a counter. Reading a live fabric takes access to "
          "/dev/infiniband/umad*, which is usually root's.\n\nResults go to standard output, and "
          "progress and logs to standard error. NO_COLOR turns colour off."));
  write_members(out, "");
  write_ending(out, "ibnetdiscover");
}

void write_command_page(os::Output& out, const Command& command) {
  const bool is_group = command.run == nullptr;
  out.print(".SH SYNOPSIS\n.ft B\n{}\n.ft R\n.SH DESCRIPTION\n{}.\n",
            roff(usage_of(command) + (is_group ? " COMMAND ..." : "")), roff(command.summary));
  if (!command.description.empty()) out.print(".PP\n{}\n", roff(command.description));
  if (is_group) write_members(out, fmt::format("{} ", command.name));
  if (!command.options.empty()) out.write(".SH OPTIONS\n");
  for (const Option& option : command.options) {
    out.print(".TP\n\\fB{}\\fR\n{}.\n", roff_line(spelling_of(option)),
              roff(explanation_of(option)));
  }
  if (!command.examples.empty()) out.write(".SH EXAMPLES\n");
  for (const std::string_view example : command.examples)
    out.print(".TP 2\n$\n{}\n", roff(example));
  const std::size_t blank = command.name.find(' ');
  write_ending(
      out, roff_line(page_name(blank == std::string_view::npos ? std::string_view()
                                                               : command.name.substr(0, blank))));
}

void write_rules_page(os::Output& out) {
  out.print(".SH DESCRIPTION\n{}\n",
            roff("Every finding names one of these rules. Each is given with its usual severity; "
                 "a finding may be milder or worse. 'ibwarden explain RULE' prints the same."));
  std::string_view family;
  for (const Rule& rule : all_rules()) {
    const std::string_view own = rule.name.substr(0, rule.name.find('.'));
    if (std::exchange(family, own) != own) out.print(".SS {}\n", own);
    out.print(".TP\n\\fB{}\\fR ({})\n{}\n", roff_line(rule.name), to_string(rule.severity),
              roff(fmt::format("{}\n\nNext step: {}.", rule.meaning, rule.fix), ".IP"));
  }
  out.write(".SH SEE ALSO\n.BR ibwarden (1)\n");
}

}  // namespace

std::string page_name(std::string_view command) {
  std::string name = command.empty() ? "ibwarden" : fmt::format("ibwarden {}", command);
  std::ranges::replace(name, ' ', '-');
  return name;
}

std::vector<ManPage> man_pages() {
  std::vector<ManPage> pages = {
      man_page("ibwarden", 1, "An InfiniBand subnet and QoS toolkit", write_overview_page)};
  for (const Command& command : all_commands()) {
    pages.push_back(man_page(page_name(command.name), 1, std::string(command.summary),
                             [&](os::Output& out) { write_command_page(out, command); }));
  }
  pages.push_back(man_page("ibwarden-rules", 7, "What each finding means", write_rules_page));
  return pages;
}

}  // namespace ibwarden::cli
