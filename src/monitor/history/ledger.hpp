#pragma once

#include "counter_recorder.hpp"
#include "finding_tracker.hpp"
#include "health_recorder.hpp"
#include "ibwarden/monitor/history_writer.hpp"

namespace ibwarden::monitor {

// What the writer knows of the file's content. Its calls belong in a transaction, and if that
// fails, the ledger is ahead of the file and must be constructed again.
class Ledger {
 public:
  Ledger(Database& database, HistoryOptions options);

  void record(Time time, const Snapshot& snapshot, const Report& report);
  void record_failure(Time time, const std::string& why);

  const LinkBook& links() const { return links_; }

 private:
  void record_fabric(Time time, const Snapshot& snapshot, Events& events);
  void record_link(const LinkChange& change, Events& events);
  void record_findings(const Report& report, Events& events);
  void extend_run(Time time, bool complete, Events& events);
  void write_events(Time time, const Events& events);

  Database& database_;
  HistoryOptions options_;
  Catalog catalog_;
  LinkBook links_;
  std::optional<Time> last_sweep_;
  std::optional<Snapshot> latest_;
  CounterRecorder counters_;
  HealthRecorder health_;
  FindingTracker findings_;
  std::optional<std::int64_t> run_;  // the row of the run that the last sweep was in
  std::string failure_;
};

}  // namespace ibwarden::monitor
