#include "ibwarden/monitor/watcher.hpp"

#include <algorithm>

#include "board.hpp"
#include "health_memory.hpp"
#include "ibwarden/audit/audit.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/os/signals.hpp"
#include "metrics.hpp"
#include "news.hpp"
#include "qos_watch.hpp"

namespace ibwarden::monitor {
namespace {

// Why the action failed, or nothing. Even a fault of our own must not end the watch.
std::string failure_of(const std::function<void()>& action) {
  try {
    action();
    return "";
  } catch (const os::Interrupted&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  } catch (const std::exception& error) {
    return fmt::format("internal error: {}", error.what());
  }
}

// A sweep that found only the local node would otherwise report the whole fabric as gone.
void refuse_blind_sweep(const Snapshot& snapshot) {
  if (snapshot.fabric.nodes().size() > 1) return;
  throw Error(snapshot.complete() ? fmt::format("the local port, {}, is down", snapshot.origin.name)
                                  : fmt::format("nothing answers through {}", snapshot.origin.name),
              "");
}

}  // namespace

class Watcher::Work {
 public:
  Work(WatchOptions given, WatchControls outside, std::unique_ptr<HistoryWriter> history)
      : options(std::move(given)),
        controls(std::move(outside)),
        board(options, controls.steady_time),
        history_(std::move(history)),
        links_(history_ ? history_->links() : LinkBook()),
        qos_(controls.check_qos, options.qos_every),
        health_(options.lookback),
        news_(controls.say),
        status_{.has_history = history_ != nullptr} {
    board.post(status_);
  }

  void cycle() {
    const auto started = controls.steady_time();
    std::shared_ptr<const Edition> edition;
    const std::string failure = failure_of([&] {
      const std::string unreadable = failure_of(controls.reload);
      edition = judge(sweep(), unreadable);
    });
    news_.of_trouble("sweeping", status_.failure, failure);
    if (failure != status_.failure) {
      changes_.add(controls.time_of_day(),
                   failure.empty() ? "sweeping works again" : "sweeping fails: " + failure);
    }
    status_.failure = failure;
    status_.changes = changes_.list();
    if (!edition) {
      ++status_.failures;
      qos_.hurry();
    }
    // A slow disk must not keep a fresh result from being served.
    board.post(status_, edition);
    if (history_) record(edition.get());
    ++status_.sweeps;
    status_.last_cycle = controls.steady_time() - started;
    board.post(status_);
  }

  const WatchOptions options;
  const WatchControls controls;
  Board board;

 private:
  Reading sweep() {
    Reading reading{.started = controls.steady_time()};
    reading.snapshot = std::make_shared<const Snapshot>(controls.sweep(qos_.is_due()));
    reading.took = controls.steady_time() - reading.started;
    reading.time = controls.time_of_day() - std::chrono::floor<Span>(reading.took / 2);
    refuse_blind_sweep(*reading.snapshot);
    if (!previous_) controls.say("found " + describe(reading.snapshot->fabric));
    return reading;
  }

  std::shared_ptr<const Edition> judge(const Reading& reading, const std::string& unreadable) {
    const Snapshot& snapshot = *reading.snapshot;
    qos_.take(reading);
    follow_links(reading);
    follow_master(snapshot);
    Report report = audit_since_baseline(reading);
    report_links_down(report, links_);
    qos_.add_to(report);
    if (!unreadable.empty()) {
      report.add(
          rules::watch_failing, {},
          "a file cannot be read, so watch keeps using its last good version: " + unreadable);
    }
    controls.waive(report, snapshot.fabric);
    news_.of_findings(report);
    changes_.add_sweep(reading.time, reading.snapshot, report);
    SharedText metrics = render_metrics(reading, report);
    previous_ = reading;
    return std::make_shared<const Edition>(
        Edition{reading, std::move(report), std::move(metrics), cables_not_seen(links_)});
  }

  void follow_links(const Reading& reading) {
    const std::vector<LinkChange> changes = links_.update(reading.snapshot->fabric, reading.time);
    links_.forget_missing_since(reading.time - options.forget_after);
    news_.of_links(changes);
    const auto is_up = [](const LinkChange& change) { return change.after.up; };
    if (previous_ && std::ranges::any_of(changes, is_up)) qos_.hurry();
  }

  // A new master programs the ports from its own files, which may differ from the old one's.
  void follow_master(const Snapshot& snapshot) {
    const std::vector<Manager> masters = audit::managers_in(snapshot, ManagerState::master);
    if (masters.empty() || masters.front().guid == master_) return;
    if (master_) {
      ++status_.master_changes;
      qos_.hurry();
      controls.say("the master subnet manager is now on " +
                   snapshot.fabric.node(masters.front().port.node).name());
    }
    master_ = masters.front().guid;
  }

  Report audit_since_baseline(const Reading& reading) {
    audit::Options asked;
    asked.thresholds = options.thresholds;
    const audit::EarlierHealth earlier_health = health_.take(*reading.snapshot);
    asked.earlier_health = &earlier_health;
    if (baseline_) {
      asked.baseline = baseline_->snapshot.get();
      asked.elapsed = reading.since(*baseline_);
    }
    Report report = audit::audit(*reading.snapshot, asked);
    // watch.link-down says the same, and remembers it for longer than the baseline does.
    std::erase_if(report.findings,
                  [](const Finding& each) { return each.rule == rules::link_went_down.name; });
    if (!baseline_) {
      // Before a manager has given out LIDs, there are no counters to compare with.
      const auto& counters = reading.snapshot->counters;
      if (counters && !counters->empty()) baseline_ = next_baseline_ = reading;
    } else if (reading.since(*next_baseline_) >= options.lookback) {
      baseline_ = std::exchange(next_baseline_, reading);
    }
    return report;
  }

  SharedText render_metrics(const Reading& reading, const Report& report) {
    std::string text;
    text.reserve(metrics_size_ + metrics_size_ / 16);  // growing by doubling would waste half
    os::Output out([&](std::string_view bytes) { text += bytes; });
    report::Exposition metrics(out);
    report::write_findings(metrics, report);
    qos_.write(metrics);
    write_fabric(metrics, *reading.snapshot, links_);
    write_ports(metrics, reading, previous_ ? &*previous_ : nullptr, options.port_metrics);
    write_link_health(metrics, *reading.snapshot, options.port_metrics);
    out.flush();
    metrics_size_ = text.size();
    return share(std::move(text));
  }

  void record(const Edition* edition) {
    const std::string failure = failure_of([&] {
      if (edition == nullptr)
        return history_->record_failure(controls.time_of_day(), status_.failure);
      history_->record(edition->reading.time, *edition->reading.snapshot, edition->report);
    });
    news_.of_trouble("writing the history", status_.history_failure, failure);
    status_.history_failure = failure;
    if (!failure.empty()) ++status_.history_failures;
    status_.history_bytes = history_->bytes_on_disk();
  }

  std::unique_ptr<HistoryWriter> history_;
  LinkBook links_;
  QosWatch qos_;
  HealthMemory health_;
  News news_;
  RecentChanges changes_;
  WatchStatus status_;
  std::optional<Reading> previous_;
  std::optional<Reading> baseline_;
  std::optional<Reading> next_baseline_;
  std::optional<Guid> master_;
  std::size_t metrics_size_ = 0;
};

Watcher::Watcher(WatchOptions options, WatchControls controls,
                 std::unique_ptr<HistoryWriter> history)
    : work_(std::make_unique<Work>(std::move(options), std::move(controls), std::move(history))) {}

Watcher::~Watcher() = default;

void Watcher::cycle() { work_->cycle(); }

void Watcher::run(std::optional<std::uint64_t> cycles) {
  const os::Clock::duration interval = work_->options.interval;
  for (std::uint64_t done = 1;; ++done) {
    const auto due = os::Clock::now() + interval;
    cycle();
    if (done == cycles) return;
    // Sweeps that were missed are not made up for, and the fabric always gets some rest.
    os::sleep_for(std::max(due - os::Clock::now(), interval / 10));
  }
}

HttpReply Watcher::answer(const std::string& path) { return work_->board.answer(path); }

int Watcher::exit_status() const { return work_->board.exit_status(); }

}  // namespace ibwarden::monitor
