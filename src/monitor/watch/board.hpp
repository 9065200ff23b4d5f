#pragma once

#include <mutex>

#include "ibwarden/monitor/watcher.hpp"
#include "ibwarden/os/output.hpp"
#include "recent_changes.hpp"

namespace ibwarden::monitor {

struct Reading {
  std::shared_ptr<const Snapshot> snapshot;
  os::Clock::time_point started;
  os::Clock::duration took{};
  Time time;  // halfway through

  os::Clock::duration since(const Reading& earlier) const {
    return started + took / 2 - (earlier.started + earlier.took / 2);
  }
};

// All that one good sweep gave. It does not change once it is posted.
struct Edition {
  Reading reading;
  Report report;
  SharedText metrics;
  std::vector<report::KnownCable> cables_not_seen;
};

struct WatchStatus {
  std::uint64_t sweeps = 0;
  std::uint64_t failures = 0;
  std::string failure;  // of the last sweep; empty if it was good
  os::Clock::duration last_cycle{};
  std::uint64_t master_changes = 0;
  std::shared_ptr<const RecentChanges::List> changes;

  bool has_history = false;
  std::uint64_t history_bytes = 0;
  std::uint64_t history_failures = 0;
  std::string history_failure;
};

// Where the sweeping thread posts, and the serving thread reads. Whether the data are stale is
// decided when they are asked for, so a sweep that hangs cannot leave them looking fresh.
class Board {
 public:
  Board(const WatchOptions& options, std::function<os::Clock::time_point()> clock)
      : options_(options), clock_(std::move(clock)) {}

  // If no edition is given, the previous one is kept.
  void post(WatchStatus status, std::shared_ptr<const Edition> edition = {});

  HttpReply answer(const std::string& path);
  int exit_status() const { return report_of(look()).exit_status(); }

 private:
  struct View {
    WatchStatus status;
    std::shared_ptr<const Edition> edition;
    std::uint64_t serial = 0;  // of the edition
    os::Clock::duration age{};
    std::string why_stale;  // empty if fresh
  };
  struct Rendered {
    std::string of;
    SharedText text;
  };
  using Renderer = void (Board::*)(os::Output&, const View&) const;

  View look() const;
  Report report_of(const View& view) const;
  HttpReply metrics(const View& view) const;
  HttpReply rendered(const View& view, Rendered& cache, Renderer renderer, std::string type);
  void write_page(os::Output& out, const View& view) const;
  void write_json(os::Output& out, const View& view) const;
  HttpReply page_status(const View& view) const;
  static std::string edition_of(const View& view);
  static HttpReply health(const View& view);
  static std::string stale_notice(const View& view);

  const WatchOptions& options_;
  std::function<os::Clock::time_point()> clock_;
  mutable std::mutex mutex_;
  View posted_;
  // Made only when somebody asks, and by the serving thread alone.
  Rendered page_;
  Rendered json_;
};

}  // namespace ibwarden::monitor
