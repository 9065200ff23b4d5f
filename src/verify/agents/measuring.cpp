#include "measuring.hpp"

#include <algorithm>
#include <future>

namespace ibwarden::verify {
namespace {

struct CounterReading {
  explicit CounterReading(const traffic::Device& device) : counted(device.traffic()) {}

  traffic::PortTraffic counted;
  os::Clock::time_point time = os::Clock::now();
};

// A port's rate between two readings, by whichever counter saw more.
std::optional<double> rate_between(const CounterReading& before, const CounterReading& after,
                                   std::uint64_t traffic::PortBytes::* direction) {
  const std::chrono::duration<double> elapsed = after.time - before.time;
  std::optional<double> most;
  for (const auto counter : {&traffic::PortTraffic::rdma, &traffic::PortTraffic::ethernet}) {
    if (!(before.counted.*counter) || !(after.counted.*counter)) continue;
    const std::uint64_t first = *(before.counted.*counter).*direction;
    const std::uint64_t last = *(after.counted.*counter).*direction;
    if (last < first || elapsed.count() <= 0) continue;  // somebody cleared it
    most = std::max(most.value_or(0), static_cast<double>(last - first) * 8 / elapsed.count());
  }
  return most;
}

}  // namespace

void measure_flows(const traffic::Device& device, const std::vector<traffic::Stream>& streams,
                   const std::vector<traffic::Stream>& probes, const traffic::Window& window,
                   Pulse& pulse, Contribution& done) {
  // Each thread notes when it was ready, since a busy host may run it much later than this one.
  const auto on_own_thread = [&](auto run, const std::vector<traffic::Stream>& flows,
                                 os::Clock::time_point& ready) {
    return std::async(flows.empty() ? std::launch::deferred : std::launch::async,
                      [run, &flows, &ready, &window, &pulse] {
                        if (!flows.empty()) ready = os::Clock::now();
                        return run(flows, window, pulse.stop_token());
                      });
  };
  os::Clock::time_point loads_from = os::Clock::now();
  os::Clock::time_point probes_from = loads_from;
  auto loading = on_own_thread(traffic::run_streams, streams, loads_from);
  auto probing = on_own_thread(traffic::run_probes, probes, probes_from);

  pulse.beat_until(window.opens());
  const CounterReading before(device);
  pulse.beat_until(window.closes());
  const CounterReading after(device);
  const bool sends = !probes.empty() || !streams.empty();
  done.port_bits_per_second = rate_between(
      before, after, sends ? &traffic::PortBytes::sent : &traffic::PortBytes::received);
  if (before.counted.losses && after.counted.losses >= before.counted.losses) {
    done.losses = *after.counted.losses - *before.counted.losses;
  }
  pulse.beat_until(window.ends());

  auto stream_results = loading.get();
  auto probe_results = probing.get();
  for (std::size_t i = 0; i < streams.size(); ++i)
    done.flows[i].result = std::move(stream_results[i]);
  for (std::size_t i = 0; i < probes.size(); ++i)
    done.probes[i].result = std::move(probe_results[i]);
  done.out_of_step = std::max({loads_from, probes_from, window.start}) - window.start;
}

std::optional<double> watch_port(const traffic::Device& device, std::chrono::nanoseconds time,
                                 Pulse& pulse) {
  const CounterReading before(device);
  pulse.beat_until(before.time + time);
  const CounterReading after(device);
  return std::max(rate_between(before, after, &traffic::PortBytes::sent),
                  rate_between(before, after, &traffic::PortBytes::received));
}

}  // namespace ibwarden::verify
