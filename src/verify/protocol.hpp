#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

// A coordinator writes one JSON request to a line, and its agent answers each with one line. An
// agent's lines start with a mark, which tells them from what a login script prints. A line with no
// JSON only says that its writer lives.
//
//   (on starting)                           {"version"}
//   {"do": "open", "device", ...}           a Party, and its "ip" if it connects through RDMA-CM
//   {"do": "clock"}                         {"now_ns"}
//   {"do": "prepare", "flows": [FlowSpec]}  {"addresses": [Address]}
//   {"do": "connect", "peers": [Address]}   {}
//   {"do": "listen"}                        {"ports": [N]}, one for each flow
//   {"do": "accept", "peers": [Address]}    {}, once those peers have dialled
//   {"do": "dial", "peers", "ports", "ips"} {}
//   {"do": "run", "start_ns", "roles", ...} a Contribution
//   {"do": "flow"}                          {}, once a steady flow runs on the first endpoint
//   {"do": "stalls"}                        {"messages", "longest_ns", "failure"}, and it stops
//   any of them                             {"error", "remedy"}
namespace ibwarden::verify {

inline constexpr std::string_view kAgentMark = "ibwarden-agent:";
inline constexpr std::size_t kLongestMessage = std::size_t{16} << 20;
inline constexpr std::chrono::milliseconds kHeartbeat{500};

}  // namespace ibwarden::verify
