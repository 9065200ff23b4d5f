#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "ibwarden/perf/result.hpp"
#include "ibwarden/traffic/measure.hpp"

// A client and a server, which meet over TCP. The client says what to run. Both throw Error if a
// test cannot be set up at either end, and traffic::Fault if the peer or the path fails.
namespace ibwarden::perf {

struct Meeting {
  std::string server;  // for the server itself, the address to listen at; empty is all
  std::uint16_t port = 0;
  traffic::DeviceChoice device;
  std::string version;
  std::chrono::nanoseconds patience{};  // how long the peer may be silent
};

struct Trial {
  Test test;
  traffic::FlowSpec flow;
  traffic::Extent extent;
  bool both_ways = false;
  bool class_given = false;  // if not, RDMA-CM takes the host's default, as perftest's does
  bool warms_up = false;     // a latency test always does
};

// iWARP cannot hold a sender back: it ends the connection when a message finds no receive. So a
// stream gets a receive for every message. Throws Error if there cannot be that many.
Trial fitted_to_iwarp(Trial trial);

// perftest's defaults for a test.
Trial usual_trial(Test test);

class Client {
 public:
  explicit Client(const Meeting& meeting);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Describes the client and the server. It holds no results: the caller keeps those.
  const Session& session() const;
  // Trials with the same flow share their queue pairs.
  Result run(const Trial& trial);

 private:
  class State;
  std::unique_ptr<State> state_;
};

struct ServerEvents {
  std::function<void()> listening;
  std::function<void(const Session&, const Trial&, const Result&)> measured;
};

// Serves one client. It allocates at most `memory_limit` bytes for that client's flows.
Session serve(const Meeting& meeting, std::uint64_t memory_limit, const ServerEvents& events);

}  // namespace ibwarden::perf
