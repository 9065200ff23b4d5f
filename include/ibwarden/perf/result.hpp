#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/traffic/endpoint.hpp"

namespace ibwarden::perf {

// One of perftest's six.
struct Test {
  traffic::Operation operation = traffic::Operation::write;
  bool latency = false;

  bool operator==(const Test&) const = default;
};

inline constexpr std::array<Test, 6> kTests = {{{traffic::Operation::send, false},
                                                {traffic::Operation::write, false},
                                                {traffic::Operation::read, false},
                                                {traffic::Operation::send, true},
                                                {traffic::Operation::write, true},
                                                {traffic::Operation::read, true}}};

// "write-bw".
std::string to_string(Test test);

// In microseconds. As in perftest, a send or a write takes half a round trip, and a read a whole.
struct Latency {
  double min = 0;
  double max = 0;
  double typical = 0;  // the median
  double average = 0;
  double deviation = 0;
  double p99 = 0;
  double p99_9 = 0;

  bool operator==(const Latency&) const = default;
};

// What must be alike for two results to be compared.
struct Conditions {
  Test test;
  std::uint32_t size = 0;
  std::string transport;
  std::uint32_t queue_pairs = 1;
  bool both_ways = false;
  bool paced = false;
  bool checked = false;
  bool events = false;

  bool operator==(const Conditions&) const = default;
};

// What one end sent.
struct Direction {
  double messages_per_second = 0;
  double peak_messages_per_second = 0;

  bool operator==(const Direction&) const = default;
};

struct Result {
  Conditions conditions;
  std::uint32_t mtu = 0;
  std::uint64_t iterations = 0;
  std::uint64_t lost = 0;  // sends over UC or UD that never arrived
  double messages_per_second = 0;
  double peak_messages_per_second = 0;
  Latency latency;
  std::optional<Direction> from_client;  // these two are present only if both ends sent
  std::optional<Direction> from_server;

  double bytes_per_second() const { return messages_per_second * conditions.size; }
  bool operator==(const Result&) const = default;
};

struct Side {
  std::string host;
  traffic::PortInfo port;

  bool operator==(const Side&) const = default;
};

// All that passed between a client and a server.
struct Session {
  std::string started;
  std::string version;
  Side client;
  Side server;
  std::vector<Result> results;

  bool operator==(const Session&) const = default;
};

// A report with the session in its JSON, as ibwarden.perf/1, and nothing yet for people to read.
Report report_on(const Session& session);
// Reads such a report back. Throws Error.
Session read_session(const std::string& path);

}  // namespace ibwarden::perf
