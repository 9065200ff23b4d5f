#pragma once

#include <functional>
#include <set>

#include "history/event.hpp"
#include "history/format.hpp"
#include "history/health_table.hpp"
#include "ibwarden/monitor/history.hpp"

namespace ibwarden::monitor {

struct DatedEvent : Event {
  Time time;
  Time after;  // it happened between this and `time`
};

struct Bucket {
  Time start;
  Span span;

  Time end() const { return start + span; }
};

struct ErrorCount {
  std::uint64_t count = 0;
  bool saturated = false;

  ErrorCount& operator+=(ErrorCount more);
  bool any() const { return count != 0 || saturated; }
};

// "1,200", or "at least 1,200".
std::string show(ErrorCount errors);

// "0.25", "180,144", or "-" for what is not known.
std::string three_digits(std::optional<double> value);

// Corrections for each bit that the link carried: at least its bit error rate before correction.
std::optional<double> correction_rate(const Usage& usage, LinkRate rate);

using LinkIds = std::pair<PortId, PortId>;

// What the history's queries share. It reads in one transaction, so its results are consistent.
class HistoryReader {
 public:
  explicit HistoryReader(const std::string& path);

  // A report that says which part of the period was watched.
  Report begin_answer(std::string title, Period period);
  // Says where the record could not have shown trouble, on one link or on all. An answer that finds
  // no trouble there is incomplete.
  void note_blind_spots(Report& report, Period period, std::optional<LinkIds> only = {});
  Span time_watched(Period period);

  // The events in order of time, including those that were noticed later but may lie in the period.
  std::vector<DatedEvent> events(Period period);
  // These take every bucket that overlaps the period.
  void each_error(Period period,
                  const std::function<void(Bucket, PortId, Counter, ErrorCount)>& take);
  void each_usage(Period period, const std::set<PortId>& ports,
                  const std::function<void(Bucket, PortId, const Usage&)>& take);
  void each_health(Period period,
                   const std::function<void(Bucket, PortId, const HealthSum&)>& take);

  std::set<PortId> ports_with_fec();
  const std::map<PortId, LatestHealth>& latest_health() const { return latest_health_; }
  bool retransmits(PortId port) const {
    return latest_health_.contains(port) && latest_health_.at(port).retransmits;
  }

  // Both throw Error if the history does not know it.
  PortId select_port(const std::string& words);
  Guid select_node(const std::string& words);

  const Catalog& catalog() const { return *catalog_; }
  const KnownLink* link_at(PortId port) const;
  LinkIds ids_of(const KnownLink& link) const;

  // "leaf001 port 5 <-> spine001 port 1", and the same for findings and for programs.
  std::string describe(std::optional<PortId> port, std::optional<PortId> peer = {}) const;
  void add_link(Places& places, LinkIds link, std::string note) const;
  text::Json where(std::optional<PortId> port, std::optional<PortId> peer = {}) const;
  text::Json to_json(const DatedEvent& event) const;

 private:
  struct Run {
    Period period;
    Span slack;  // how long after its last sweep the next was due
    std::uint64_t incomplete;
  };

  std::vector<Run> runs_in(Period period);
  void note_absence(Report& report);
  void note_stopped_drop_counters(Report& report, Period period, std::optional<LinkIds> only);
  std::set<PortId> ports_never_read(Period period, Time last_sweep, std::optional<LinkIds> only);

  Database database_;
  std::optional<Catalog> catalog_;
  LinkBook links_;
  std::map<PortKey, const KnownLink*> links_by_end_;
  std::map<PortId, LatestHealth> latest_health_;
};

// The event's text, with a note if the event may have happened long before it was noticed.
std::string told_in_full(const DatedEvent& event);

// Counts how often one link went down, given that link's events.
struct Drops {
  std::uint64_t all = 0;
  std::uint64_t restarts = 0;
  std::optional<Time> last;

  // False if the event is about something else.
  bool count(const DatedEvent& event);
  std::uint64_t unexplained() const { return all - std::min(all, restarts); }
};

}  // namespace ibwarden::monitor
