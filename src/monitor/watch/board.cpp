#include "board.hpp"

#include <algorithm>
#include <cctype>

#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/report/html.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "metrics.hpp"

namespace ibwarden::monitor {
namespace {

// Two sweeps may be missed. Where a sweep outlasts the interval, the sweeps set the pace.
os::Clock::duration longest_fresh_age(Span interval, os::Clock::duration sweep) {
  return std::max<Span>(3 * interval, std::chrono::seconds(5)) + 2 * sweep;
}

HttpReply plain_reply(int status, const std::string& line) {
  return {.status = status, .body = {share(text::printable(line) + "\n")}};
}

std::string as_sentence(std::string words) {
  if (!words.empty())
    words[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(words[0])));
  return words;
}

}  // namespace

void Board::post(WatchStatus status, std::shared_ptr<const Edition> edition) {
  const std::lock_guard lock(mutex_);
  posted_.status = std::move(status);
  if (!edition) return;
  posted_.edition.swap(edition);  // so the old one is freed outside the lock
  ++posted_.serial;
}

Board::View Board::look() const {
  View view = [&] {
    const std::lock_guard lock(mutex_);
    return posted_;
  }();
  if (view.edition) view.age = clock_() - view.edition->reading.started;
  if (!view.status.failure.empty()) {
    view.why_stale = "the last sweep failed: " + view.status.failure;
  } else if (!view.edition) {
    view.why_stale = "the first sweep has not finished";
  } else if (view.age > longest_fresh_age(options_.interval, view.edition->reading.took)) {
    view.why_stale = "the next sweep is overdue";
  }
  return view;
}

std::string Board::stale_notice(const View& view) {
  if (view.why_stale.empty()) return "";
  if (!view.edition) return "there are no data yet; " + view.why_stale;
  return fmt::format("these data are stale, from {}; {}", os::timestamp(view.edition->reading.time),
                     view.why_stale);
}

Report Board::report_of(const View& view) const {
  Report report = view.edition ? view.edition->report : Report();
  const bool stale = !view.why_stale.empty();
  report.title = "Fabric watch";
  if (!view.status.history_failure.empty()) {
    report.add(rules::watch_failing, {},
               "the history is not being written: " + view.status.history_failure);
  }
  if (stale) {
    report.complete = false;
    report.add(rules::watch_stale, {}, stale_notice(view));
    std::rotate(report.findings.begin(), report.findings.end() - 1, report.findings.end());
  }
  report.details.emplace_back("stale", stale);
  report.details.emplace_back(
      "swept_at", view.edition ? os::timestamp(view.edition->reading.time) : text::Json());
  return report;
}

void Board::write_json(os::Output& out, const View& view) const {
  report::write_json(out, report_of(view), {os::timestamp(), options_.version, options_.command});
}

// It changes whenever the page or the JSON would, also from one run of the watcher to the next.
std::string Board::edition_of(const View& view) {
  const Time swept = view.edition ? view.edition->reading.time : Time();
  const std::size_t troubles =
      std::hash<std::string>()(view.why_stale + "\n" + view.status.history_failure);
  return fmt::format("{}-{}-{:x}", swept.time_since_epoch().count(), view.serial, troubles);
}

void Board::write_page(os::Output& out, const View& view) const {
  report::PageOptions page{
      .made_by = report::to_string({os::timestamp(), options_.version, options_.command}),
      .notice = as_sentence(stale_notice(view))};
  report::LivePage live{.edition = edition_of(view), .interval = options_.interval};
  if (view.status.changes) live.changes = *view.status.changes;
  if (view.edition) {
    page.snapshot = view.edition->reading.snapshot.get();
    page.known_cables = view.edition->cables_not_seen;
    live.swept_at = os::timestamp(view.edition->reading.time);
  }
  page.live = std::move(live);
  report::write_html(out, report_of(view), page);
}

// It gives an age and no time, since the browser's clock may be wrong.
HttpReply Board::page_status(const View& view) const {
  text::Json::Object status = {{"edition", edition_of(view)},
                               {"notice", text::printable(as_sentence(stale_notice(view)))}};
  if (view.edition) {
    const auto longest = longest_fresh_age(options_.interval, view.edition->reading.took);
    status.emplace_back("age_seconds", in_seconds(view.age));
    status.emplace_back("fresh_for_seconds", in_seconds(longest));
  }
  return {200, "application/json", {share(text::to_string(text::Json(std::move(status))))}};
}

HttpReply Board::rendered(const View& view, Rendered& cache, Renderer renderer, std::string type) {
  std::string of = edition_of(view);
  if (cache.of != of) {
    cache = {std::move(of),
             share(os::write_to_string([&](os::Output& out) { (this->*renderer)(out, view); }))};
  }
  return {view.edition ? 200 : 503, std::move(type), {cache.text}};
}

// Prometheus stamps what it scrapes with the time of the scrape, so stale figures are left out.
HttpReply Board::metrics(const View& view) const {
  HttpReply reply{.content_type = std::string(report::kMetricsContentType)};
  if (view.why_stale.empty()) reply.body.push_back(view.edition->metrics);
  reply.body.push_back(share(os::write_to_string([&](os::Output& out) {
    report::Exposition metrics(out);
    write_status(metrics, options_, view.status, !view.why_stale.empty());
    if (view.edition) write_last_sweep(metrics, view.edition->reading, view.age);
  })));
  return reply;
}

HttpReply Board::health(const View& view) {
  if (!view.why_stale.empty()) return plain_reply(503, stale_notice(view));
  return plain_reply(
      200, fmt::format("ok: swept {} ago{}", text::format_span(std::chrono::floor<Span>(view.age)),
                       view.edition->reading.snapshot->complete()
                           ? ""
                           : ", but part of the fabric did not answer"));
}

HttpReply Board::answer(const std::string& path) {
  const View view = look();
  if (path == "/metrics") return metrics(view);
  if (path == "/healthz") return health(view);
  if (path == "/status.json") return page_status(view);
  if (path == "/report.json") return rendered(view, json_, &Board::write_json, "application/json");
  if (path == "/") return rendered(view, page_, &Board::write_page, "text/html; charset=utf-8");
  return plain_reply(
      404, "no such page; the pages are /, /metrics, /report.json, /status.json and /healthz");
}

}  // namespace ibwarden::monitor
