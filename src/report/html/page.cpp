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

constexpr std::size_t kMostRowsOnPage = 500;

std::string title_of(const Report& report, const PageOptions& options) {
  if (!report.title.empty()) return markup_escaped(report.title);
  return markup_escaped(options.command.empty() ? "ibwarden" : "ibwarden " + options.command);
}

void write_page_head(os::Output& out, const Report& report, const PageOptions& options,
                     bool has_verdicts) {
  out.print(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;{}
 style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<link rel="icon" href="data:,">
)",
            options.live ? " connect-src 'self';" : "");
  if (options.live) {
    using std::chrono::seconds;
    out.print("<noscript><meta http-equiv=\"refresh\" content=\"{}\"></noscript>\n",
              std::max(std::chrono::ceil<seconds>(options.live->interval), seconds(2)).count());
  }
  out.print("<title>{} &middot; {}</title>\n<style>\n{}{}</style>\n</head>\n",
            outcome_in_words(report), title_of(report, options), kPageStyle,
            has_verdicts ? kVerdictsStyle : "");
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

// A live page may come to have a map, so it has all the scripts from the start.
void write_scripts(os::Output& out, bool has_map, bool has_verdicts, bool is_live) {
  const bool may_have_map = has_map || is_live;
  if (may_have_map) {
    out.print("<script>\n/* The modules of D3 that follow have this licence.\n{}*/\n",
              kZoomLicence);
    for (const std::string_view module : kZoomLibrary) out.print("{}\n", module);
    out.write("</script>\n");
  }
  out.print("<script type=\"module\">\n{}{}{}{}{}</script>\n", kPageScript,
            may_have_map ? kFabricScript : "", has_verdicts ? kVerdictsScript : "",
            is_live ? kLiveScript : "", kStartScript);
}

// Within a severity, what is new since a baseline is not folded away behind what is known.
std::vector<const Finding*> in_page_order(const Report& report) {
  std::vector<const Finding*> findings = worst_first(report);
  std::ranges::stable_sort(findings, std::greater(), [](const Finding* finding) {
    return std::pair(finding->severity, finding->is_new.value_or(false));
  });
  return findings;
}

}  // namespace

void write_html(os::Output& out, const Report& report, const PageOptions& options) {
  const std::vector<const Finding*> findings = in_page_order(report);
  const auto notes = std::ranges::find(findings, Severity::info, &Finding::severity);
  const FindingIds ids = ids_of(findings);
  std::optional<Atlas> atlas;
  if (options.snapshot != nullptr && !options.snapshot->fabric.nodes().empty()) {
    atlas.emplace(options.snapshot->fabric, findings, report.port_outcomes, options.known_cables);
  }
  const bool has_verdicts = atlas && atlas->grades() != nullptr;
  FindingWriter writer(out, options, atlas ? &*atlas : nullptr, ids);

  write_page_head(out, report, options, has_verdicts);
  out.write("<body>\n");
  write_page_header(out, report, options, title_of(report, options));
  out.write("<main>\n");
  writer.write("findings", "Findings", {findings.begin(), notes});
  if (report.fixed) writer.write_fixed(*report.fixed);
  write_charts_section(out, report);
  if (atlas) write_map(out, *atlas, options.snapshot->complete());
  if (options.live) writer.write_changes(options.live->changes);
  write_tables_section(out, report, options.every_place);
  writer.write("notes", "Notes", {notes, findings.end()});
  write_not_checked_section(out, report);
  write_evidence_section(out, report);
  out.write("</main>\n");
  if (!options.made_by.empty()) {
    out.print("<footer>Made by {}</footer>\n", markup_escaped(options.made_by));
  }
  if (atlas) write_fabric_data(out, *options.snapshot, *atlas, findings, ids);
  write_scripts(out, atlas.has_value(), has_verdicts, options.live.has_value());
  out.write("</body>\n</html>\n");
}

}  // namespace ibwarden::report
