#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "ibwarden/traffic/stall.hpp"
#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

// How a thread that works on a request shows that it is not stuck, and learns that it must stop.
class Pulse {
 public:
  explicit Pulse(std::stop_token stop) : stop_(std::move(stop)) {}

  // These throw Error once it must stop.
  void beat();
  void beat_until(os::Clock::time_point end);

  os::Clock::time_point last_beat() const { return last_beat_; }
  const std::stop_token& stop_token() const { return stop_; }

 private:
  std::stop_token stop_;
  std::atomic<os::Clock::time_point> last_beat_ = os::Clock::now();
};

// A port that an agent has opened.
struct OpenPort {
  // Throws Error.
  OpenPort(traffic::DeviceChoice choice, bool rdma_cm);

  traffic::Device device;
  std::optional<std::string> ip;  // present if flows connect through RDMA-CM
  bool events = false;
  std::mutex partition;  // held from choosing the device's partition until the endpoints exist
};

// In an agent, the sending or the receiving ends of one job's flows on one port.
class FlowEnds {
 public:
  explicit FlowEnds(OpenPort& port) : port_(port) {}

  // Call it on a thread of its own, which it moves to the port's NUMA node. Throws Error.
  text::Json answer(const text::Json& request, Pulse& pulse);

 private:
  struct Role {
    std::size_t promise;
    double messages_per_second;
    bool is_probe;
    bool to_victim;
  };

  text::Json prepare(const text::Json& request, Pulse& pulse);
  text::Json connect(const text::Json& request, Pulse& pulse);
  text::Json listen();
  text::Json accept(const text::Json& request, Pulse& pulse);
  text::Json dial(const text::Json& request, Pulse& pulse);
  text::Json run(const text::Json& request, Pulse& pulse);
  text::Json start_flow(Pulse& pulse);
  text::Json report_stalls();

  OpenPort& port_;
  std::vector<traffic::Endpoint> endpoints_;
  std::vector<Role> roles_;  // one for each endpoint of a sender; a receiver posts nothing
  bool connected_ = false;
  bool listening_ = false;
  std::size_t accepted_ = 0;
  std::optional<traffic::StallMeter> meter_;
};

}  // namespace ibwarden::verify
