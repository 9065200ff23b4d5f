#include "buckets.hpp"

#include <map>

#include "health_table.hpp"

namespace ibwarden::monitor {
namespace {

std::optional<Time> oldest_bucket(Database& database, Span span) {
  Rows rows = database.query("SELECT start FROM usage WHERE span = ? ORDER BY start LIMIT 1", span);
  return rows.next() ? std::optional(rows.time(0)) : std::nullopt;
}

void drop_buckets_before(Database& database, Span span, Time end) {
  database.run("DELETE FROM usage WHERE span = ? AND start < ?", span, end);
  database.run("DELETE FROM errors WHERE span = ? AND start < ?", span, end);
}

// Moves all that is in `fine` buckets before `end` into the `coarse` bucket that ends then.
void merge_buckets(Database& database, Span fine, Span coarse, Time end) {
  std::map<std::size_t, UsageBlock> sums;
  for (Rows rows =
           database.query("SELECT block, ports FROM usage WHERE span = ? AND start < ?", fine, end);
       rows.next();) {
    if (!add_packed(rows.bytes(1), sums[rows.count(0)]))
      throw database.damaged("a block of traffic counts is invalid");
  }
  for (const auto& [block, sum] : sums) add_usage(database, coarse, end - coarse, block, sum);
  database.run(
      "INSERT INTO errors SELECT ?, ?, port, counter, sum(increase), max(saturated) FROM errors "
      "WHERE span = ? AND start < ? GROUP BY port, counter ON CONFLICT DO UPDATE SET increase = "
      "increase + excluded.increase, saturated = max(saturated, excluded.saturated)",
      coarse, end - coarse, fine, end);
  drop_buckets_before(database, fine, end);
}

// The time that lies `age` before `now`, if no pause between sweeps counts for more than a day. A
// clock that is years ahead looks like such a pause, and must not age all that was recorded.
Time time_at_age(Database& database, Time now, Span age) {
  constexpr Span kLongestPause = std::chrono::days(1);
  Time reached = now;
  Rows runs =
      database.query("SELECT first, last FROM runs WHERE first <= ? ORDER BY last DESC", now);
  while (runs.next()) {
    const Span pause = reached - runs.time(1);
    if (pause > kLongestPause) age += pause - kLongestPause;
    if (now - age >= runs.time(0)) break;
    reached = std::min(reached, runs.time(0));
  }
  return now - age;
}

}  // namespace

void add_usage(Database& database, Span span, Time start, std::size_t block, UsageBlock usage) {
  std::optional<std::int64_t> row;
  if (Rows rows = database.query(
          "SELECT rowid, ports FROM usage WHERE span = ? AND start = ? AND block = ?", span, start,
          block);
      rows.next()) {
    row = rows.integer(0);
    if (!add_packed(rows.bytes(1), usage))
      throw database.damaged("a block of traffic counts is invalid");
  }
  const std::string packed = pack(usage);
  if (row) return database.run("UPDATE usage SET ports = ? WHERE rowid = ?", Blob{packed}, *row);
  database.run("INSERT INTO usage VALUES (?, ?, ?, ?)", span, start, block, Blob{packed});
}

void age_history(Database& database, Time now, Span keep) {
  const Time horizon = time_at_age(database, now, keep);
  for (std::size_t i = 0; i < kResolutions.size(); ++i) {
    const Resolution& fine = kResolutions[i];
    const auto oldest = oldest_bucket(database, fine.bucket);
    if (!oldest) continue;
    const Resolution& coarse = kResolutions[std::min(i + 1, kResolutions.size() - 1)];
    const Time end = coarse.start_of(*oldest) + coarse.bucket;
    if (end <= horizon) {
      drop_buckets_before(database, fine.bucket, end);
      database.execute("PRAGMA incremental_vacuum(1000)");
    } else if (now - end >= fine.kept && end <= time_at_age(database, now, fine.kept)) {
      merge_buckets(database, fine.bucket, coarse.bucket, end);
    }
  }
  age_health(database, time_at_age(database, now, kResolutions.front().kept), horizon);
  database.run(
      "DELETE FROM events WHERE rowid IN (SELECT rowid FROM events WHERE time < ? LIMIT 1000)",
      horizon);
  database.run("DELETE FROM runs WHERE last < ?", horizon);
  database.run("UPDATE runs SET first = ?1 WHERE first < ?1", horizon);
}

}  // namespace ibwarden::monitor
