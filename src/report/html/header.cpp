#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "markup.hpp"
#include "outcome.hpp"
#include "sections.hpp"

namespace ibwarden::report {
namespace {

// The class and the sign of the outcome.
std::pair<std::string_view, std::string_view> look_of(const Report& report) {
  if (report.exit_status() == 0) return {"good", "&#x2713;"};
  if (report.exit_status() != 1 && report.verdict != Verdict::fail) return {"unknown", "?"};
  const bool has_error =
      std::ranges::count(report.findings, Severity::error, &Finding::severity) != 0;
  if (has_error || report.verdict) return {"error", sign_of(Severity::error)};
  return {"warning", sign_of(Severity::warning)};
}

// What was not checked is shown beside the outcome, so that a pass is not read without it.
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

void write_live_status(os::Output& out, const Report& report, const LivePage& live) {
  const auto [look, sign] = look_of(report);
  out.print(
      "<p id=\"live\" class=\"{}\" data-edition=\"{}\" data-interval=\"{}\">\n"
      "<a id=\"standing\" href=\"#top\"><span aria-hidden=\"true\">{}</span> {}</a>\n"
      "<span id=\"age\" data-kept>{}</span>\n",
      look, markup_escaped(live.edition), live.interval.count(), sign, outcome_in_words(report),
      live.swept_at.empty() ? "" : "Swept at " + markup_escaped(live.swept_at));
  if (!live.changes.empty()) {
    out.print("<a id=\"latest\" href=\"#changes\">{}: {}</a>\n",
              markup_escaped(live.changes.front().at), markup_escaped(live.changes.front().what));
  }
  out.write("</p>\n<p id=\"trouble\" class=\"notice\" role=\"alert\" data-kept hidden></p>\n");
}

void write_bar(os::Output& out, const Report& report, const PageOptions& options) {
  out.write("<div id=\"bar\">\n");
  if (options.live) write_live_status(out, report, *options.live);
  if (!options.notice.empty()) {
    out.print("<p id=\"notice\" class=\"notice\" role=\"alert\">{}</p>\n",
              markup_escaped(options.notice));
  }
  out.write("<p id=\"astray\" role=\"status\" data-kept hidden></p>\n</div>\n");
}

}  // namespace

void write_page_header(os::Output& out, const Report& report, const PageOptions& options,
                       const std::string& title) {
  write_bar(out, report, options);
  const auto [look, sign] = look_of(report);
  out.print(
      "<header>\n<h1>{}</h1>\n<div class=\"outcome {}\">\n"
      "<p id=\"outcome\"><span aria-hidden=\"true\">{}</span> <strong>{}</strong></p>\n",
      title, look, sign, outcome_in_words(report));
  for (const std::string& line : report.headlines) out.print("<p>{}</p>\n", markup_escaped(line));
  if (!report.not_checked.empty()) {
    out.print("<p><a href=\"#not-checked\">Not checked:</a> {}</p>\n",
              markup_escaped(some_not_checked(report)));
  }
  out.write("</div>\n</header>\n");
}

}  // namespace ibwarden::report
