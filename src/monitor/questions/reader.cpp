#include "reader.hpp"

#include <algorithm>

#include "history/history_file.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::monitor {
namespace {

std::string readable(const std::string& path) {
  check_readable(path);
  return path;
}

// The last sweep comes first, since it knows LIDs, and which of two nodes now bears a name.
template <typename Select>
auto select_in_history(Database& database, Catalog& catalog, Select select) {
  const auto latest = read_latest(database);
  if (!latest) return select(catalog.as_fabric());
  try {
    return select(latest->fabric);
  } catch (const Error&) {
    return select(catalog.as_fabric());
  }
}

}  // namespace

ErrorCount& ErrorCount::operator+=(ErrorCount more) {
  count += more.count;
  saturated = saturated || more.saturated;
  return *this;
}

std::string show(ErrorCount errors) {
  return (errors.saturated ? "at least " : "") + text::with_commas(errors.count);
}

History::History(const std::string& path) : reader_(std::make_unique<HistoryReader>(path)) {}

History::~History() = default;

HistoryReader::HistoryReader(const std::string& path)
    : database_(readable(path), Database::Access::read) {
  database_.execute("BEGIN");
  check_format(database_);
  links_ = catalog_.emplace(database_).read_links();
  for (const auto& [key, link] : links_.links()) {
    links_by_end_[key.first] = links_by_end_[key.second] = &link;
  }
  latest_health_ = read_latest_health(database_, *catalog_);
}

std::vector<HistoryReader::Run> HistoryReader::runs_in(Period period) {
  std::vector<Run> runs;
  for (Rows rows =
           database_.query("SELECT first, last, 2 * interval + 5000, incomplete FROM runs WHERE "
                           "first <= ? AND last + 2 * interval + 5000 >= ? ORDER BY first",
                           period.until, period.since);
       rows.next();) {
    runs.push_back({{rows.time(0), rows.time(1)}, rows.time(2).time_since_epoch(), rows.count(3)});
  }
  return runs;
}

Span HistoryReader::time_watched(Period period) {
  Span total{};
  for (const Run& run : runs_in(period)) {
    total += std::max(Span(0), std::min(run.period.until, period.until) -
                                   std::max(run.period.since, period.since));
  }
  return total;
}

void HistoryReader::note_absence(Report& report) {
  Rows rows = database_.query("SELECT min(first), max(last) FROM runs");
  rows.next();
  report.complete = false;
  report.add(rules::history_no_record, {FilePlace{database_.path()}},
             rows.is_null(0)
                 ? "no sweep has been recorded yet"
                 : fmt::format("no sweep was recorded in this period; the history covers {} to {}",
                               local_time(rows.time(0)), local_time(rows.time(1))));
}

Report HistoryReader::begin_answer(std::string title, Period period) {
  constexpr std::size_t kMostGapsListed = 5;
  Report report{.headlines = {fmt::format("{}, {} to {} {}", title, local_time(period.since),
                                          local_time(period.until), local_zone(period.until))},
                .summary = {{"since", os::timestamp(period.since)},
                            {"until", os::timestamp(period.until)},
                            {"seconds_watched", in_seconds(time_watched(period))}}};
  report.title = std::move(title);
  const std::vector<Run> runs = runs_in(period);
  if (runs.empty()) {
    note_absence(report);
    return report;
  }
  std::vector<Period> gaps;
  Time covered = period.since;
  for (const Run& run : runs) {
    if (run.period.since - covered > run.slack) gaps.push_back({covered, run.period.since});
    covered = std::max(covered, run.period.until);
  }
  if (period.until - covered > runs.back().slack) gaps.push_back({covered, period.until});
  for (std::size_t i = 0; i < std::min(gaps.size(), kMostGapsListed); ++i) {
    const std::size_t more = i + 1 == kMostGapsListed ? gaps.size() - kMostGapsListed : 0;
    report.not_checked.push_back(
        {fmt::format("{} to {}{}", local_time(gaps[i].since), local_time(gaps[i].until),
                     more == 0 ? "" : ", and " + text::counted(more, "later gap")),
         "no sweep was recorded"});
  }
  if (std::ranges::any_of(runs, [](const Run& run) { return run.incomplete != 0; })) {
    report.not_checked.push_back({"nodes that did not answer, for as long as that lasted",
                                  "some sweeps in or around this period were incomplete"});
  }
  return report;
}

std::vector<DatedEvent> HistoryReader::events(Period period) {
  std::vector<DatedEvent> found;
  for (Rows rows =
           database_.query("SELECT kind, text, port, peer, count, was, now, time, after FROM "
                           "events WHERE time >= ?1 AND after <= ?2 ORDER BY time, rowid",
                           period.since, period.until);
       rows.next();) {
    const auto id = [&](int column) {
      return rows.is_null(column) ? std::nullopt : std::optional(catalog_->id_in(rows, column));
    };
    found.push_back(
        {{rows.text(0), rows.text(1), id(2), id(3), rows.count(4), rows.text(5), rows.text(6)},
         rows.time(7),
         rows.time(8)});
  }
  return found;
}

void HistoryReader::each_error(
    Period period, const std::function<void(Bucket, PortId, Counter, ErrorCount)>& take) {
  for (const Resolution& resolution : kResolutions) {
    const Span span = resolution.bucket;
    for (Rows rows = database_.query("SELECT start, port, counter, increase, saturated FROM errors "
                                     "WHERE span = ? AND start > ? AND start < ?",
                                     span, period.since - span, period.until);
         rows.next();) {
      os::throw_if_interrupted();
      if (rows.count(2) >= kErrorCounters.size())
        throw database_.damaged("a record refers to an unknown counter");
      take({rows.time(0), span}, catalog_->id_in(rows, 1), kErrorCounters[rows.count(2)],
           {rows.count(3), rows.integer(4) != 0});
    }
  }
}

void HistoryReader::each_usage(Period period, const std::set<PortId>& ports,
                               const std::function<void(Bucket, PortId, const Usage&)>& take) {
  for (const Resolution& resolution : kResolutions) {
    const Span span = resolution.bucket;
    // The index alone says which rows are wanted, so the bulk of the file is not read.
    for (Rows index = database_.query(
             "SELECT start, block, rowid FROM usage WHERE span = ? AND start > ? AND start < ?",
             span, period.since - span, period.until);
         index.next();) {
      const std::size_t block = index.count(1);
      auto port = ports.lower_bound(block * kPortsInBlock);
      if (port == ports.end() || *port / kPortsInBlock != block) continue;
      os::throw_if_interrupted();
      UsageBlock usage{};
      Rows row = database_.query("SELECT ports FROM usage WHERE rowid = ?", index.integer(2));
      if (!row.next() || !add_packed(row.bytes(0), usage))
        throw database_.damaged("a block of traffic counts is invalid");
      for (; port != ports.end() && *port / kPortsInBlock == block; ++port) {
        take({index.time(0), span}, *port, usage[*port % kPortsInBlock]);
      }
    }
  }
}

void HistoryReader::each_health(Period period,
                                const std::function<void(Bucket, PortId, const HealthSum&)>& take) {
  monitor::each_health(database_, *catalog_, period.since, period.until,
                       [&](Time start, Span span, PortId port, const HealthSum& sum) {
                         take({start, span}, port, sum);
                       });
}

std::set<PortId> HistoryReader::ports_with_fec() {
  std::set<PortId> ports;
  for (Rows rows = database_.query("SELECT id, counters FROM ports"); rows.next();) {
    const auto counters = unpack_counters(rows.bytes(1));
    if (counters && counters->get(Counter::fec_uncorrectable_blocks)) ports.insert(rows.count(0));
  }
  return ports;
}

PortId HistoryReader::select_port(const std::string& words) {
  const auto id = catalog_->find(select_in_history(database_, *catalog_, [&](const Fabric& fabric) {
    return key_of(fabric, ibwarden::select_port(fabric, words));
  }));
  if (id) return *id;
  throw Error(fmt::format("'{}' was never seen with a link", words),
              "give a port that has a cable");
}

Guid HistoryReader::select_node(const std::string& words) {
  return select_in_history(database_, *catalog_, [&](const Fabric& fabric) {
    return fabric.node(ibwarden::select_node(fabric, words)).guid;
  });
}

const KnownLink* HistoryReader::link_at(PortId port) const {
  const auto found = links_by_end_.find(catalog_->key(port));
  return found == links_by_end_.end() ? nullptr : found->second;
}

LinkIds HistoryReader::ids_of(const KnownLink& link) const {
  return {catalog_->find(link.key.first).value(), catalog_->find(link.key.second).value()};
}

}  // namespace ibwarden::monitor
