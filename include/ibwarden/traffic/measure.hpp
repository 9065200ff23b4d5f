#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "ibwarden/traffic/endpoint.hpp"
#include "ibwarden/traffic/histogram.hpp"

// One flow between two ends, for its bandwidth or latency. All of these throw Fault.
namespace ibwarden::traffic {

struct Extent {
  std::uint32_t size = 0;               // of each message, up to the flow's
  std::uint64_t messages = 0;           // on each queue pair; ignored if there is a duration
  std::chrono::nanoseconds duration{};  // zero for none
  double messages_per_second = 0;       // 0 is as fast as it goes
};

struct Throughput {
  std::uint64_t messages = 0;
  std::chrono::nanoseconds elapsed{};
  double peak_messages_per_second = 0;  // over any run of as many messages as the queues hold

  bool operator==(const Throughput&) const = default;
};

// Sends, writes or reads until the extent is over and all has completed. What the peer sends
// meanwhile is received.
Throughput transmit(Endpoint& endpoint, const Extent& extent, const Watch& watch);

// Takes the peer's messages of this size until `over`, which is asked as a Watch is, says so.
// It returns at once if the flow's messages need no receiver.
void absorb(Endpoint& endpoint, std::uint32_t size, const std::function<bool()>& over);

// How many messages have consumed a receive, since the endpoint was made.
std::uint64_t messages_received(Endpoint& endpoint);

// Whole round trips: of a read, or of a send or write that the peer echoes.
Histogram time_round_trips(Endpoint& endpoint, const Extent& extent, const Watch& watch);

// The peer's side of time_round_trips(). Both ends call reset_echo() first, before either starts.
void echo(Endpoint& endpoint, std::uint32_t size, const std::function<bool()>& over);
void reset_echo(Endpoint& endpoint, std::uint32_t size);

}  // namespace ibwarden::traffic
