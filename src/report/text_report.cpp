#include <algorithm>

#include "ibwarden/report/render.hpp"
#include "ibwarden/text/strings.hpp"
#include "order.hpp"

namespace ibwarden::report {
namespace {

using text::printable;

constexpr std::size_t kPlacesShown = 8;
constexpr int kRed = 31;
constexpr int kGreen = 32;
constexpr int kYellow = 33;
constexpr int kCyan = 36;

std::string painted(const std::string& words, int colour, TextStyle style) {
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
  const std::string guid = to_string(place.guid);
  return place.node == guid || place.guid == Guid{} ? shown : fmt::format("{} [{}]", shown, guid);
}

std::string describe_line(const PlaceLine& line) {
  if (const auto* file = std::get_if<FilePlace>(line.first)) return to_string(*file);
  const auto& place = std::get<PortPlace>(*line.first);
  std::string shown = describe_ports(place, line.ports);
  if (line.far_end != nullptr) {
    shown += " <-> " + describe_ports(*line.far_end, {number(line.far_end->port.value())});
  }
  return place.note.empty() ? shown : shown + ": " + place.note;
}

void write_finding(os::Output& out, const Finding& finding, TextStyle style) {
  const int colour = std::array{kCyan, kYellow, kRed}.at(number(finding.severity));
  out.print("\n{} {}: {}\n", painted(to_string(finding.severity), colour, style), finding.rule,
            printable(finding.message));
  const std::vector<PlaceLine> lines = lines_of(finding.where);
  const bool all = style.every_place || lines.size() <= kPlacesShown + 1;
  for (std::size_t i = 0; i < (all ? lines.size() : kPlacesShown); ++i) {
    out.print("  at {}\n", printable(describe_line(lines[i])));
  }
  if (!all) {
    out.print("  and {} more; --all lists them\n", text::with_commas(lines.size() - kPlacesShown));
  }
  if (!finding.fix.empty()) out.print("  fix: {}\n", printable(finding.fix));
}

std::string outcome(const Report& report, TextStyle style) {
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count != 0) counts.push_back(text::counted(count, to_string(severity)));
  }
  if (!report.complete) counts.emplace_back("incomplete");
  const std::string tally = text::join(counts, ", ");
  if (!report.verdict)
    return tally.empty() ? painted("no warnings or errors", kGreen, style) : tally;
  const int colour = std::array{kGreen, kRed, kYellow}.at(number(*report.verdict));
  return "verdict: " + painted(to_string(*report.verdict), colour, style) +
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

void write_text(os::Output& out, const Report& report, TextStyle style) {
  for (const std::string& line : report.headlines) out.print("{}\n", printable(line));
  for (const Table& table : report.tables) {
    out.write("\n");
    write_table(out, table);
  }
  if (report.timeline) {
    out.write("\n");
    write_table(out, timeline_table(*report.timeline));
  }
  for (const Finding* finding : worst_first(report)) write_finding(out, *finding, style);
  if (!report.not_checked.empty()) out.write("\n");
  for (const auto& [what, why] : report.not_checked) {
    out.print("not checked: {}: {}\n", printable(what), printable(why));
  }
  out.print("\n{}\n", outcome(report, style));
}

}  // namespace ibwarden::report
