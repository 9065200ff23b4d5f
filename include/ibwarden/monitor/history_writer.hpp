#pragma once

#include <memory>
#include <string>

#include "ibwarden/monitor/links.hpp"

namespace ibwarden::monitor {

struct HistoryOptions {
  Span interval = std::chrono::seconds(30);  // a much longer pause counts as not watched
  Span keep = std::chrono::days(400);
};

// Each call is one transaction. If it throws Error, the file is as it was, and the next call that
// succeeds also records what the error counters did meanwhile.
class HistoryWriter {
 public:
  // Makes the file if need be. Throws Error if it is not a history, or already has a writer.
  HistoryWriter(const std::string& path, HistoryOptions options);
  ~HistoryWriter();

  void record(Time time, const Snapshot& snapshot, const Report& report);
  void record_failure(Time time, const std::string& why);

  // The links as of the last recorded sweep, even if an earlier process recorded it.
  LinkBook links();
  std::uint64_t bytes_on_disk() const;

 private:
  class File;
  std::unique_ptr<File> file_;
};

}  // namespace ibwarden::monitor
