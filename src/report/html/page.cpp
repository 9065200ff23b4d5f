#include <algorithm>

#include "commands_table.hpp"
#include "ibwarden/text/strings.hpp"
#include "markup.hpp"
#include "order.hpp"
#include "outcome.hpp"
#include "page_assets.hpp"
#include "sections.hpp"

namespace ibwarden::report {
namespace {

constexpr std::size_t kFindingsInView = 6;
constexpr std::size_t kMostRowsOnPage = 500;

std::string title_of(const Report& report, const PageOptions& options) {
  if (!report.title.empty()) return markup_escaped(report.title);
  return markup_escaped(options.command.empty() ? "ibwarden" : "ibwarden " + options.command);
}

void write_page_head(os::Output& out, const Report& report, const PageOptions& options,
                     bool has_verdicts) {
  out.write(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
 style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<link rel="icon" href="data:,">
)");
  if (options.reload_every) {
    // The script reloads instead where it can, because it can wait while someone is reading.
    out.print(
        "<meta name=\"reload-every\" content=\"{0}\">\n"
        "<noscript><meta http-equiv=\"refresh\" content=\"{0}\"></noscript>\n",
        std::max<std::int64_t>(options.reload_every->count(), 1));
  }
  out.print("<title>{} &middot; {}</title>\n<style>\n{}{}</style>\n</head>\n",
            outcome_in_words(report), title_of(report, options), kPageStyle,
            has_verdicts ? kVerdictsStyle : "");
}

// The class and the sign of the outcome.
std::pair<std::string_view, std::string_view> look_of(const Report& report) {
  if (report.exit_status() == 0) return {"good", "&#x2713;"};
  if (report.exit_status() != 1 && report.verdict != Verdict::fail) return {"unknown", "?"};
  const bool has_error =
      std::ranges::count(report.findings, Severity::error, &Finding::severity) != 0;
  if (has_error || report.verdict) return {"error", sign_of(Severity::error)};
  return {"warning", sign_of(Severity::warning)};
}

// Good news is qualified where it is given.
std::string some_not_checked(const Report& report) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> names;
  for (const NotChecked& each : report.not_checked) {
    if (names.size() < kMostNamed) names.push_back(each.what);
  }
  if (const std::size_t rest = report.not_checked.size() - names.size()) {
    names.push_back(fmt::format("and {} more", rest));
  }
  return text::join(names, "; ");
}

void write_page_header(os::Output& out, const Report& report, const PageOptions& options) {
  out.write("<header>\n");
  if (!options.notice.empty()) {
    out.print("<p class=\"notice\" role=\"alert\"><b>{}</b></p>\n", markup_escaped(options.notice));
  }
  const auto [look, sign] = look_of(report);
  out.print(
      "<h1>{}</h1>\n<div class=\"outcome {}\">\n"
      "<p id=\"outcome\"><span aria-hidden=\"true\">{}</span> <strong>{}</strong></p>\n",
      title_of(report, options), look, sign, outcome_in_words(report));
  for (const std::string& line : report.headlines) out.print("<p>{}</p>\n", markup_escaped(line));
  if (!report.not_checked.empty()) {
    out.print("<p><a href=\"#not-checked\">Not checked:</a> {}</p>\n",
              markup_escaped(some_not_checked(report)));
  }
  out.write("</div>\n</header>\n");
}

void write_table_markup(os::Output& out, const Table& table, bool every_row) {
  const auto write_cells = [&](std::vector<std::string> cells, std::string_view tag) {
    cells.resize(std::max(cells.size(), table.columns.size()));
    out.write("<tr>");
    for (const std::string& cell : cells) {
      constexpr std::size_t kLongestUnbroken = 32;
      out.print("<{0}{1}>{2}</{0}>", tag, cell.size() > kLongestUnbroken ? " class=\"long\"" : "",
                markup_escaped(cell));
    }
    out.write("</tr>\n");
  };
  if (!table.title.empty()) out.print("<h3>{}</h3>\n", markup_escaped(table.title));
  out.write("<div class=\"scrolls\"><table class=\"figures\">\n");
  write_cells(table.columns, "th");
  const std::size_t shown =
      every_row ? table.rows.size() : std::min(table.rows.size(), kMostRowsOnPage);
  for (std::size_t i = 0; i < shown; ++i) write_cells(table.rows[i], "td");
  out.write("</table></div>\n");
  if (shown < table.rows.size()) {
    out.print("<p>and {} more; <code>--all</code> lists them</p>\n",
              text::with_commas(table.rows.size() - shown));
  }
}

void write_charts_section(os::Output& out, const Report& report) {
  if (report.charts.empty() && !report.timeline) return;
  out.write("<section id=\"charts\" aria-label=\"Charts\">\n");
  if (report.timeline) write_chart(out, *report.timeline);
  for (const Chart& chart : report.charts) {
    std::visit([&](const auto& held) { write_chart(out, held); }, chart);
  }
  out.write("</section>\n");
}

void write_tables_section(os::Output& out, const Report& report, bool every_row) {
  if (report.tables.empty()) return;
  out.write("<section id=\"tables\">\n<h2>Details</h2>\n");
  for (const Table& table : report.tables) write_table_markup(out, table, every_row);
  out.write("</section>\n");
}

void write_evidence_section(os::Output& out, const Report& report) {
  if (!report.policy && report.commands.empty()) return;
  out.write("<section id=\"evidence\">\n<h2>Evidence</h2>\n");
  if (!report.commands.empty()) write_table_markup(out, commands_table(report.commands), true);
  if (report.policy) {
    out.print("<h3>The policy, {}</h3>\n<div class=\"scrolls\"><pre><code>",
              markup_escaped(report.policy->name));
    for (std::string_view line : text::split(report.policy->text, '\n')) {
      if (line.ends_with('\r')) line.remove_suffix(1);
      out.print("{}\n", markup_escaped(line));
    }
    out.write("</code></pre></div>\n");
  }
  out.write("</section>\n");
}

void write_not_checked_section(os::Output& out, const Report& report) {
  if (report.not_checked.empty()) return;
  out.write("<section id=\"not-checked\">\n<h2>Not checked</h2>\n<ul>\n");
  for (const auto& [what, why] : report.not_checked) {
    out.print("<li><b>{}</b>: {}</li>\n", markup_escaped(what), markup_escaped(why));
  }
  out.write("</ul>\n</section>\n");
}

}  // namespace

void write_html(os::Output& out, const Report& report, const PageOptions& options) {
  const std::vector<const Finding*> findings = worst_first(report);
  const auto notes = std::ranges::find(findings, Severity::info, &Finding::severity);
  std::optional<Atlas> atlas;
  if (options.snapshot != nullptr && !options.snapshot->fabric.nodes().empty()) {
    atlas.emplace(options.snapshot->fabric, findings, report.port_outcomes);
  }
  const bool has_verdicts = atlas && atlas->grades() != nullptr;
  FindingWriter writer(out, options, atlas ? &*atlas : nullptr);
  const auto write_findings_section = [&](std::string_view id, std::string_view title, auto from,
                                          auto to) {
    if (from == to) return;
    out.print("<section id=\"{}\">\n<h2>{}</h2>\n", id, title);
    writer.write({from, to}, from - findings.begin(), kFindingsInView);
    out.write("</section>\n");
  };

  write_page_head(out, report, options, has_verdicts);
  out.write("<body>\n");
  write_page_header(out, report, options);
  out.write("<main>\n");
  write_findings_section("findings", "Findings", findings.begin(), notes);
  write_charts_section(out, report);
  if (atlas) write_map(out, *atlas);
  write_tables_section(out, report, options.every_place);
  write_findings_section("notes", "Notes", notes, findings.end());
  write_not_checked_section(out, report);
  write_evidence_section(out, report);
  out.write("</main>\n");
  if (!options.made_by.empty()) {
    out.print("<footer>Made by {}</footer>\n", markup_escaped(options.made_by));
  }
  if (atlas) write_fabric_data(out, *options.snapshot, *atlas, findings);
  if (atlas || options.reload_every) {
    out.print("<script type=\"module\">\n{}{}{}</script>\n", kPageScript,
              has_verdicts ? kVerdictsScript : "", kStartScript);
  }
  out.write("</body>\n</html>\n");
}

}  // namespace ibwarden::report
