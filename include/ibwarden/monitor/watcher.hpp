#pragma once

#include <functional>
#include <memory>
#include <string>

#include "ibwarden/audit/thresholds.hpp"
#include "ibwarden/monitor/history_writer.hpp"
#include "ibwarden/monitor/server.hpp"
#include "ibwarden/os/clock.hpp"

namespace ibwarden::monitor {

enum class PortMetrics : std::uint8_t { none, main, all };

struct WatchOptions {
  Span interval = std::chrono::seconds(30);
  // Counters are judged against a sweep that is between this and twice this old. Against the last
  // sweep alone, a finding would come and go, and three drops would never be seen together.
  Span lookback = std::chrono::minutes(15);
  Span forget_after = std::chrono::days(1);
  std::uint64_t qos_every = 10;  // sweeps
  PortMetrics port_metrics = PortMetrics::all;
  audit::Thresholds thresholds;
  std::string version;
  std::string command;  // the command line, as reports show it
};

// The watcher's calls to the outside. If one of these throws, the watcher logs it and carries on.
struct WatchControls {
  // Reads counters and managers, and with `with_qos` also everything that `check_qos` needs.
  std::function<Snapshot(bool with_qos)> sweep;
  std::function<Report(const Snapshot&)> check_qos;  // empty without a policy
  // Reads the user's files again, before each sweep.
  std::function<void()> reload = [] {};
  std::function<void(Report&, const Fabric&)> waive = [](Report&, const Fabric&) {};
  std::function<void(const std::string&)> say = [](const std::string&) {};
  // `steady_time` is also called from the server's thread.
  std::function<os::Clock::time_point()> steady_time = os::Clock::now;
  std::function<Time()> time_of_day = time_now;
};

// Sweeps, judges and records, and keeps the result ready to be served.
class Watcher {
 public:
  Watcher(WatchOptions options, WatchControls controls, std::unique_ptr<HistoryWriter> history);
  ~Watcher();

  // Throws only os::Interrupted.
  void cycle();
  // Runs one cycle in each interval, for ever unless a number of cycles is given.
  void run(std::optional<std::uint64_t> cycles);

  // One other thread may call this. It never sweeps, nor waits for a sweep.
  HttpReply answer(const std::string& path);
  // The exit status of the report that /report.json would give now.
  int exit_status() const;

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace ibwarden::monitor
