#include <algorithm>
#include <map>

#include "commands_table.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/text/strings.hpp"
#include "order.hpp"
#include "outcome.hpp"
#include "spots.hpp"

namespace ibwarden::report {
namespace {

using text::printable;

// With the text before and after the findings, this makes about two screens.
constexpr std::size_t kMostFindingLines = 48;
constexpr std::size_t kMostPolicyLines = 40;
constexpr int kRed = 31;
constexpr int kGreen = 32;
constexpr int kYellow = 33;
constexpr int kCyan = 36;

std::string painted(const std::string& words, int colour, const TextStyle& style) {
  return style.colour ? fmt::format("\033[1;{}m{}\033[0m", colour, words) : words;
}

std::size_t width_of(std::string_view cell) {
  return std::ranges::count_if(cell, [](char byte) { return (byte & 0xc0) != 0x80; });
}

void write_row(os::Output& out, const std::vector<std::string>& cells,
               const std::vector<std::size_t>& widths) {
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string cell = printable(cells[i]);
    line.append(cell).append(widths.at(i) + 2 - width_of(cell), ' ');
  }
  out.print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
}

// One line of a finding's places: a file's line, a cable, or some ports of one node.
struct PlaceLine {
  const Place* first;
  const PortPlace* far_end = nullptr;
  std::vector<unsigned> ports;
};

std::vector<PlaceLine> lines_of(const Places& places) {
  std::vector<PlaceLine> lines;
  const auto port_at = [&](std::size_t i) {
    return i < places.size() ? std::get_if<PortPlace>(&places[i]) : nullptr;
  };
  for (std::size_t i = 0; i < places.size(); ++i) {
    PlaceLine line{&places[i]};
    const PortPlace* place = port_at(i);
    if (place != nullptr && place->port) line.ports = {number(*place->port)};
    if (port_at(i + 1) != nullptr && port_at(i + 1)->far_end) line.far_end = port_at(++i);
    const auto only_ports = [](const PlaceLine& l) { return !l.ports.empty() && !l.far_end; };
    if (only_ports(line) && !lines.empty() && only_ports(lines.back())) {
      const auto& before = std::get<PortPlace>(*lines.back().first);
      if (before.guid == place->guid && before.node == place->node && before.note == place->note) {
        lines.back().ports.push_back(line.ports.front());
        continue;
      }
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

std::string describe_ports(const PortPlace& place, const std::vector<unsigned>& ports) {
  std::string shown = place.node;
  if (!ports.empty()) shown += (ports.size() == 1 ? " port " : " ports ") + text::ranges(ports);
  shown += cages_of(place, ports);
  const std::string guid = to_string(place.guid);
  return place.node == guid || place.guid == Guid{} ? shown : fmt::format("{} [{}]", shown, guid);
}

std::string describe_line(const PlaceLine& line, std::string_view message) {
  if (const auto* file = std::get_if<FilePlace>(line.first)) return to_string(*file);
  const auto& place = std::get<PortPlace>(*line.first);
  std::string shown = describe_ports(place, line.ports);
  if (line.far_end != nullptr) {
    shown += " <-> " + describe_ports(*line.far_end, {number(line.far_end->port.value())});
  }
  // A finding with one place may have its note, or the start of it, at the end of its message.
  std::string_view note = place.note;
  const std::size_t colon = message.find(": ");
  if (colon != std::string_view::npos && note.starts_with(message.substr(colon + 2))) {
    const std::string_view rest = note.substr(message.size() - colon - 2);
    if (rest.empty() || rest.starts_with("; ")) note = rest.substr(rest.empty() ? 0 : 2);
  }
  return note.empty() ? shown : fmt::format("{}: {}", shown, note);
}

// How much of the findings of one severity is shown.
struct Detail {
  std::size_t places = SIZE_MAX;    // of each finding
  std::size_t findings = SIZE_MAX;  // of each rule; any limit also groups them
};

struct DetailLevel {
  Detail serious;
  Detail information;
};

// Each level gives shorter output than the previous level. Info findings are shortened first, and
// no rule is ever left out.
constexpr std::array<DetailLevel, 8> kDetailLevels = {{{{8}, {8}},
                                                       {{8, 50}, {3, 3}},
                                                       {{8, 50}, {0, 2}},
                                                       {{5, 8}, {0, 1}},
                                                       {{4, 4}, {0, 1}},
                                                       {{3, 3}, {0, 1}},
                                                       {{2, 2}, {0, 1}},
                                                       {{2, 1}, {0, 1}}}};

using Findings = std::vector<const Finding*>;
using TextLines = std::vector<std::string>;

void add_place_lines(TextLines& out, const Finding& finding, std::size_t most) {
  const std::vector<PlaceLine> lines = lines_of(finding.where);
  const std::size_t shown = lines.size() <= 1 || lines.size() - 1 <= most ? lines.size() : most;
  for (std::size_t i = 0; i < shown; ++i) {
    out.push_back("  at " + printable(describe_line(lines[i], finding.message)));
  }
  if (shown == lines.size()) return;
  out.push_back(fmt::format("  {} {} {}; --all lists them", shown == 0 ? "at" : "and",
                            text::with_commas(lines.size() - shown),
                            shown == 0 ? "places" : "more"));
}

// Findings of one rule are printed together, and a fix that they share is printed once.
void add_group_lines(TextLines& out, const Findings& group, Detail detail, const TextStyle& style) {
  const Severity severity = group.front()->severity;
  const int colour = std::array{kCyan, kYellow, kRed}.at(number(severity));
  const std::size_t shown = std::min(group.size(), detail.findings);
  out.emplace_back();
  for (std::size_t i = 0; i < shown; ++i) {
    const Finding& finding = *group[i];
    out.push_back(fmt::format("{} {}: {}{}", painted(to_string(severity), colour, style),
                              finding.rule, printable(finding.message), change_mark(finding)));
    add_place_lines(out, finding, detail.places);
    // With a single place, the place's note already names the hosts.
    if (!finding.hurts.empty() && lines_of(finding.where).size() != 1) {
      out.push_back("  hosts: " + printable(finding.hurts));
    }
    const bool fix_follows = i + 1 < shown && group[i + 1]->fix == finding.fix;
    if (!finding.fix.empty() && !fix_follows && detail.places != 0) {
      out.push_back("  fix: " + printable(finding.fix));
    }
  }
  if (shown == group.size()) return;
  out.push_back(fmt::format("and {} more of {}; --all lists them",
                            text::with_commas(group.size() - shown), group.front()->rule));
}

TextLines finding_lines(const Findings& findings, DetailLevel level, const TextStyle& style) {
  const auto detail_of = [&](const Finding* finding) {
    return finding->severity == Severity::info ? level.information : level.serious;
  };
  std::vector<Findings> groups;
  std::map<std::pair<Severity, std::string_view>, std::size_t> group_of;
  for (const Finding* finding : findings) {
    std::size_t index = groups.size();
    if (detail_of(finding).findings != SIZE_MAX) {
      index = group_of.try_emplace({finding->severity, finding->rule}, index).first->second;
    }
    if (index == groups.size()) groups.emplace_back();
    groups[index].push_back(finding);
  }
  TextLines lines;
  for (const Findings& group : groups) add_group_lines(lines, group, detail_of(group[0]), style);
  return lines;
}

void write_findings(os::Output& out, const Report& report, const TextStyle& style) {
  const Findings findings = worst_first(report);
  TextLines lines;
  for (const DetailLevel level : kDetailLevels) {
    lines = finding_lines(findings, style.every_place ? DetailLevel() : level, style);
    if (style.every_place || lines.size() <= kMostFindingLines) break;
  }
  for (const std::string& line : lines) out.print("{}\n", line);
}

void write_fixed(os::Output& out, const std::vector<Finding>& fixed, const TextStyle& style) {
  constexpr Detail kDetail = {.places = 4, .findings = 6};
  const Detail detail = style.every_place ? Detail() : kDetail;
  const std::size_t shown = std::min(fixed.size(), detail.findings);
  TextLines lines;
  for (std::size_t i = 0; i < shown; ++i) {
    lines.push_back(fmt::format("\n{} {}: in the baseline, {}", painted("fixed", kGreen, style),
                                fixed[i].rule, printable(fixed[i].message)));
    add_place_lines(lines, fixed[i], detail.places);
  }
  for (const std::string& line : lines) out.print("{}\n", line);
  if (shown == fixed.size()) return;
  out.print("and {} more fixed; --all lists them\n", text::with_commas(fixed.size() - shown));
}

void write_policy_lines(os::Output& out, const QuotedFile& policy, const TextStyle& style) {
  auto lines = text::split(policy.text, '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  const std::size_t shown =
      style.every_place ? lines.size() : std::min(lines.size(), kMostPolicyLines);
  out.print("\nThe policy, {}\n", printable(policy.name));
  for (std::size_t i = 0; i < shown; ++i) {
    std::string_view line = lines[i];
    if (line.ends_with('\r')) line.remove_suffix(1);
    out.print("  |{}{}\n", line.empty() ? "" : " ", printable(line));
  }
  if (shown == lines.size()) return;
  out.print("  and {} more; --all lists them\n", text::with_commas(lines.size() - shown));
}

// Items that have the same reason share a line.
void write_not_checked(os::Output& out, const Report& report) {
  std::vector<std::string_view> reasons;
  std::map<std::string_view, std::vector<std::string>> by_reason;
  for (const auto& [what, why] : report.not_checked) {
    if (!by_reason.contains(why)) reasons.emplace_back(why);
    by_reason[why].push_back(what);
  }
  if (!reasons.empty()) out.write("\n");
  for (const std::string_view why : reasons) {
    out.print("not checked: {}: {}\n", printable(text::join(by_reason[why], "; ")), printable(why));
  }
}

std::string outcome(const Report& report, const TextStyle& style) {
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count != 0) counts.push_back(text::counted(count, to_string(severity)));
  }
  if (!report.complete) counts.emplace_back("incomplete");
  const std::string tally = text::join(counts, ", ");
  const std::optional<Verdict> verdict = verdict_shown(report);
  if (!verdict) return tally.empty() ? painted("no warnings or errors", kGreen, style) : tally;
  const int colour = std::array{kGreen, kRed, kYellow}.at(number(*verdict));
  return "verdict: " + painted(to_string(*verdict), colour, style) +
         (tally.empty() ? "" : " (" + tally + ")");
}

}  // namespace

void write_table(os::Output& out, const Table& table) {
  std::vector<std::size_t> widths(table.columns.size());
  const auto measure = [&](const std::vector<std::string>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), width_of(printable(cells[i])));
    }
  };
  measure(table.columns);
  std::ranges::for_each(table.rows, measure);
  if (!table.title.empty()) out.print("{}\n", printable(table.title));
  write_row(out, table.columns, widths);
  for (const auto& row : table.rows) write_row(out, row, widths);
}

void write_text(os::Output& out, const Report& report, const TextStyle& style) {
  for (const std::string& line : report.headlines) out.print("{}\n", printable(line));
  for (const Table& table : report.tables) {
    out.write("\n");
    write_table(out, table);
  }
  if (report.timeline) {
    out.write("\n");
    write_table(out, timeline_table(*report.timeline));
  }
  if (report.policy) write_policy_lines(out, *report.policy, style);
  if (!report.commands.empty()) {
    out.write("\n");
    write_table(out, commands_table(report.commands));
  }
  write_findings(out, report, style);
  if (report.fixed) write_fixed(out, *report.fixed, style);
  write_not_checked(out, report);
  if (!style.made_by.empty()) out.print("\nmade by {}\n", printable(style.made_by));
  out.print("\n{}\n", outcome(report, style));
}

}  // namespace ibwarden::report
