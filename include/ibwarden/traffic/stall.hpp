#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

#include "ibwarden/traffic/endpoint.hpp"

namespace ibwarden::traffic {

struct StallResult {
  std::uint64_t messages = 0;
  // The longest time without a completion, from the first one until the end.
  std::chrono::nanoseconds longest{};
  std::string failure;  // why the queue pair stopped, if it did
};

// One small write at a time, on a queue pair that outlasts about 8 s of silence, as jobs' do.
FlowSpec stall_flow();

// Sends a thousand writes a second from a thread of its own, for as long as it lives.
class StallMeter {
 public:
  // The endpoint is connected, was made from stall_flow(), and outlives this.
  explicit StallMeter(Endpoint& endpoint);

  bool has_moved() const { return moved_; }
  bool has_failed() const { return failed_; }
  StallResult finish();

 private:
  void run(Endpoint& endpoint, const std::stop_token& stop);

  StallResult result_;
  std::atomic<bool> moved_ = false;
  std::atomic<bool> failed_ = false;
  std::jthread thread_;
};

}  // namespace ibwarden::traffic
