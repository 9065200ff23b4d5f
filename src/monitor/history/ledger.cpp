#include "ledger.hpp"

#include <algorithm>

#include "buckets.hpp"
#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::monitor {
namespace {

std::optional<Time> last_sweep_in(Database& database) {
  Rows rows = database.query("SELECT last FROM runs ORDER BY rowid DESC LIMIT 1");
  return rows.next() ? std::optional(rows.time(0)) : std::nullopt;
}

// A manager's activity count rises all the time, so it must not count as a change.
std::optional<std::vector<Manager>> at_rest(std::optional<std::vector<Manager>> managers) {
  if (!managers) return std::nullopt;
  for (Manager& manager : *managers) {
    manager.activity = 0;
    manager.runs_qos.reset();
  }
  return managers;
}

}  // namespace

Ledger::Ledger(Database& database, HistoryOptions options)
    : database_(database),
      options_(options),
      catalog_(database),
      links_(catalog_.read_links()),
      last_sweep_(last_sweep_in(database)),
      latest_(read_latest(database)),
      counters_(database, catalog_, last_sweep_),
      health_(database, catalog_) {
  // The last run of sweeps is continued, so that a quick restart, or cron with --cycles 1, leaves
  // no gap.
  run_ = database.value("SELECT rowid FROM runs WHERE last = ? AND interval = ?", last_sweep_,
                        options.interval);
  for (const auto& [key, link] : links_.links()) {
    if (!link.up) counters_.expect_drop(key);
  }
  for (Rows rows = database.query("SELECT rule FROM raised"); rows.next();) {
    findings_.assume_raised(rows.text(0));
  }
}

void Ledger::record_link(const LinkChange& change, Events& events) {
  using enum LinkChange::Kind;
  const KnownLink& link = change.after;
  const PortId a = catalog_.id_of(link.key.first);
  const PortId b = catalog_.id_of(link.key.second);
  const std::string was = to_string(change.before.rate);
  const std::string now = to_string(link.rate);
  const auto add = [&](std::string_view kind, std::string text) {
    events.push_back({std::string(kind), std::move(text), a, b, 1, was, now});
  };
  if (change.kind == recabled) {
    add(kinds::link_recabled, "is gone: one of its ports now leads elsewhere");
    return database_.run("DELETE FROM links WHERE port = ? AND peer = ?", a, b);
  }
  database_.run("REPLACE INTO links VALUES (?, ?, ?, ?, ?)", a, b, now, link.up, link.since);
  if (change.kind == first_seen && latest_) add(kinds::link_new, "is new, at " + now);
  if (change.kind == went_down) {
    add(kinds::link_down, "went down");
    counters_.expect_drop(link.key);
  }
  if (change.kind == came_up) {
    add(kinds::link_up, "is up again after " + text::format_span(link.since - change.before.since));
  }
  if (change.before.rate.known() && change.before.rate != link.rate) {
    const bool slower = link.rate.bits_per_second() < change.before.rate.bits_per_second();
    add(slower ? kinds::link_slower : kinds::link_faster,
        fmt::format("runs at {}; it ran at {}", now, was));
  }
}

void Ledger::record_fabric(Time time, const Snapshot& snapshot, Events& events) {
  auto managers = at_rest(snapshot.managers);
  if (latest_ && latest_->fabric == snapshot.fabric && latest_->managers == managers) return;
  Snapshot kept{.origin = snapshot.origin, .fabric = snapshot.fabric};
  kept.managers = std::move(managers);
  kept.gaps = snapshot.gaps;
  catalog_.note_nodes(kept.fabric);
  for (const LinkChange& change : links_.update(kept.fabric, time)) record_link(change, events);
  if (latest_) add_differences(events, catalog_, *latest_, kept);
  write_latest(database_, kept);
  latest_ = std::move(kept);
}

void Ledger::record_findings(const Report& report, Events& events) {
  const FindingTracker::Turnover turnover = findings_.update(report);
  for (const auto& [finding, place] : turnover.raised) {
    if (finding->rule == rules::watch_link_down.name) continue;  // the link has its own events
    database_.run("REPLACE INTO raised VALUES (?)", finding->rule);
    events.push_back({"finding-raised", finding->rule + ": " + finding->message});
    if (place == nullptr) continue;
    events.back().port = catalog_.id_of({place->guid, place->port.value_or(kManagementPort)});
  }
  for (const std::string& rule : turnover.cleared) {
    if (rule == rules::watch_link_down.name) continue;
    database_.run("DELETE FROM raised WHERE rule = ?", rule);
    events.push_back({"finding-cleared", rule + " is no longer found"});
  }
}

void Ledger::extend_run(Time time, bool complete, Events& events) {
  const Span longest_pause = 3 * options_.interval + std::chrono::minutes(1);
  if (run_ && time >= *last_sweep_ && time - *last_sweep_ <= longest_pause) {
    return database_.run(
        "UPDATE runs SET last = ?, sweeps = sweeps + 1, incomplete = incomplete + ? WHERE rowid = "
        "?",
        time, !complete, *run_);
  }
  database_.run("INSERT INTO runs VALUES (?1, ?1, ?2, 1, ?3)", time, options_.interval, !complete);
  run_ = database_.value("SELECT last_insert_rowid()");
  events.push_back({std::string(kinds::watch_started),
                    !last_sweep_ ? "the first sweep"
                    : time < *last_sweep_
                        ? "the clock was set back"
                        : "the first sweep for " + text::format_span(time - *last_sweep_)});
}

void Ledger::write_events(Time time, const Events& events) {
  for (const Event& event : events) {
    database_.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", time,
                  std::min(time, last_sweep_.value_or(time)), event.kind, event.port, event.peer,
                  event.count, event.was, event.now, event.text);
  }
}

void Ledger::record(Time time, const Snapshot& snapshot, const Report& report) {
  Events events;
  extend_run(time, snapshot.complete(), events);
  record_fabric(time, snapshot, events);
  counters_.record(time, snapshot, events);
  health_.record(time, snapshot, events);
  record_findings(report, events);
  write_events(time, events);
  age_history(database_, time, options_.keep);
  last_sweep_ = time;
  failure_.clear();
}

void Ledger::record_failure(Time time, const std::string& why) {
  if (why != failure_) write_events(time, {{"sweep-failed", why}});
  failure_ = why;
  run_.reset();
}

}  // namespace ibwarden::monitor
