#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/json.hpp"

// A coordinator writes one JSON request to a line, and its agent answers each with one line. An
// agent's lines start with a mark, which tells them from what a login script prints. A line with no
// JSON is a heartbeat.
//
//   (on starting)                           {"version", "protocol"}
//   {"do": "open", "adapters", ...}         {"adapters": [Party and "ip"], "missing": [error]}
//   {"do": "clock"}                         {"now_ns"}
//   {"do": "each", "requests": [...]}       {"answers": [...]}, once all are done
//
// The requests of an "each" run at the same time. Each names an "adapter" by its place in the
// answer to "open", and its member "receives" says whether it is for the receiving or the sending
// ends.
//
//   {"do": "prepare", "flows", "roles", "partition"}  {"addresses": [Address]}
//   {"do": "connect", "peers": [Address]}   {}
//   {"do": "listen"}                        {"ports": [N]}, one for each flow
//   {"do": "accept", "peers": [Address]}    {}, once those peers have dialled
//   {"do": "dial", "peers", "ports", "ips"} {}
//   {"do": "run", "start_ns", ...}          a Contribution
//   {"do": "flow"}                          {}, once a steady flow runs on the first endpoint
//   {"do": "stalls"}                        {"messages", "longest_ns", "failure"}, and it stops
//   {"do": "watch", "time_ns"}              {"bits_per_second"} of all the port's users
//
// Any answer may be {"error", "remedy"} instead.
//
// A task of srun is first told {"do": "call", "host", "port", "token", "patience_ns"}. It calls
// that address, and says {"token", "node"} there, without the mark. Once every task has called,
// each gets an empty line, and the talk begins anew on that connection.
namespace ibwarden::verify {

inline constexpr unsigned kProtocol = 2;  // agents of protocol 1 send no number
inline constexpr std::string_view kAgentMark = "ibwarden-agent:";
inline constexpr std::size_t kLongestMessage = std::size_t{16} << 20;
inline constexpr std::size_t kLongestIntroduction = 1024;
inline constexpr std::chrono::milliseconds kHeartbeat{500};
inline constexpr std::chrono::nanoseconds kLongestTime = std::chrono::hours(1);
// Logging in, or waiting for Slurm, may take this many times as long as any answer.
inline constexpr int kLoginPatience = 3;

// Up to kLongestTime. Throws Error.
std::chrono::nanoseconds short_time_at(const text::Json& request, std::string_view key);

Error unknown_request(const std::string& verb);

// The problem's cause is worded to follow the host's name. Throws Error if the JSON is no greeting.
std::optional<Problem> version_problem(const text::Json& greeting, const std::string& version);

}  // namespace ibwarden::verify
