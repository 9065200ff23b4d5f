#include <algorithm>

#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "reader.hpp"

namespace ibwarden::monitor {

// Only links that the newest sweep crossed count. The history also keeps the links behind a switch
// that is gone, which nothing can read.
std::set<PortId> HistoryReader::ports_never_read(Period period, Time last_sweep,
                                                 std::optional<LinkIds> only) {
  std::set<PortId> unread;
  const std::optional<Snapshot> latest = read_latest(database_);
  if (!latest) return unread;
  for (const auto& [key, link] : links_.links()) {
    const auto end = find_port(latest->fabric, key.first);
    const bool was_seen_twice = link.up && link.since < last_sweep;
    if (!was_seen_twice || !end || !latest->fabric.port(*end).peer) continue;
    const LinkIds ids = ids_of(link);
    if (!only || ids == *only) unread.insert({ids.first, ids.second});
  }
  // The last bucket nearly always settles it, which saves reading the whole period.
  for (const Period part : {Period{last_sweep, last_sweep + Span(1)}, period}) {
    if (unread.empty()) break;
    each_usage(part, std::set(unread), [&](Bucket, PortId port, const Usage& usage) {
      if (usage.watched_ms != 0) unread.erase(port);
    });
  }
  return unread;
}

// Both ends count a drop, so one counter that still moves is enough.
void HistoryReader::note_stopped_drop_counters(Report& report, Period period,
                                               std::optional<LinkIds> only) {
  std::set<PortId> stopped;
  each_error(period, [&](Bucket, PortId port, Counter counter, ErrorCount errors) {
    if (counter == Counter::link_downed && errors.saturated) stopped.insert(port);
  });
  Places where;
  for (const auto& [key, link] : links_.links()) {
    const LinkIds ids = ids_of(link);
    const bool is_blind = stopped.contains(ids.first) && stopped.contains(ids.second);
    if (is_blind && (!only || ids == *only)) add_link(where, ids, "");
  }
  if (where.empty()) return;
  const std::string links = text::counted(where.size() / 2, "link");
  report.complete = false;
  report
      .add(rules::history_no_record, std::move(where),
           fmt::format("LinkDownedCounter is saturated at both ends of {}, so drops between two "
                       "sweeps were not recorded",
                       links))
      .fix =
      "check the cable, since its link has gone down very often; then clear the ports' counters "
      "with 'perfquery -R LID PORT'";
}

void HistoryReader::note_blind_spots(Report& report, Period period, std::optional<LinkIds> only) {
  const std::vector<Run> runs = runs_in(period);
  if (runs.empty()) return;  // begin_answer() has said so
  const Run& last =
      *std::ranges::max_element(runs, {}, [](const Run& run) { return run.period.until; });
  // After a gap, the next sweep makes up for what the ports counted. Nothing makes up for the end.
  if (period.until - last.period.until > std::max(last.slack, period.length() / 2)) {
    report.complete = false;
    report
        .add(rules::history_no_record, {FilePlace{database_.path()}},
             fmt::format("no sweep was recorded after {}, which is most of this period",
                         local_time(last.period.until)))
        .fix = "check that 'ibwarden watch' runs, or ask about an earlier time with --until";
  }
  note_stopped_drop_counters(report, period, only);

  const Time last_sweep = std::min(last.period.until, period.until);
  if (last_sweep <= period.since) return;
  Places where;
  for (const PortId port : ports_never_read(period, last_sweep, only)) {
    where.emplace_back(catalog_->place(port));
  }
  if (where.empty()) return;
  const std::string counters = "the error counters of " + text::counted(where.size(), "port");
  // If every sweep was complete, watch cannot read those ports at all, as in another partition.
  if (std::ranges::all_of(runs, [](const Run& run) { return run.incomplete == 0; })) {
    return report.not_checked.push_back({counters, "they were not read twice in this period"});
  }
  report.complete = false;
  report
      .add(rules::history_no_record, std::move(where),
           counters + " were not read twice in this period")
      .fix = "run 'ibwarden audit' to see why these ports do not answer";
}

}  // namespace ibwarden::monitor
