// fake-history FILE RADIX DAYS MINUTES
//
// Feeds the real history writer a sweep every MINUTES from 2026-01-01 on, by a clock of its own.
// Every port of the fat tree carries traffic and corrects errors. In the last week leaf001/1 counts
// a symbol error a minute, and leaf002/1 goes down and up between sweeps once a day.
#include <cstdio>

#include "ibwarden/monitor/history_writer.hpp"
#include "support/busy_fabric.hpp"

int main(int argc, char** argv) try {
  using namespace ibwarden;
  using namespace std::chrono;
  if (argc != 5) throw std::invalid_argument("usage: fake-history FILE RADIX DAYS MINUTES");
  testing::BusyFabric fabric(std::stoul(argv[2]));
  fabric.count_fec();
  const minutes interval(std::stoul(argv[4]));
  const monitor::Time start = sys_days(2026y / January / 1);
  const monitor::Time end = start + days(std::stoul(argv[3]));
  monitor::HistoryWriter writer(argv[1], {.interval = interval});
  steady_clock::duration slowest{};
  for (monitor::Time now = start; now <= end; now += interval) {
    fabric.carry_traffic(interval);
    if (now > end - weeks(1)) {
      fabric.count("leaf001/1", Counter::symbol_errors, interval.count());
      if ((now - start) % days(1) == 0ms) fabric.count("leaf002/1", Counter::link_downed, 1);
    }
    const auto before = steady_clock::now();
    writer.record(now, fabric.snapshot, {});
    slowest = std::max(slowest, steady_clock::now() - before);
  }
  std::printf("%.3f\n", monitor::in_seconds(slowest));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
