#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/os/socket.hpp"
#include "ibwarden/text/json.hpp"

namespace ibwarden::verify {

// The port at which agents call back. Anybody may connect, but only those with the token are heard.
class Callback {
 public:
  // The address is HOST, HOST:PORT, :PORT or empty. If HOST is an IP address, it listens only
  // there; if it is a name, on every address; and without HOST, only where expect_calls_at() says.
  // Throws Error.
  explicit Callback(const std::string& address);

  // One of this host's addresses, at which a node sees srun. Throws Error if it cannot listen at
  // all.
  void expect_calls_at(const std::string& ip);
  bool is_listening() const { return !listeners_.empty(); }

  // The request that makes an agent call back, and then wait up to `patience` for its turn. Call it
  // only once is_listening() is true.
  text::Json::Object invitation(std::chrono::nanoseconds patience) const;

  struct Caller {
    std::string node;
    os::Descriptor socket;
  };

  // The callers that have given the token since the last call. It never blocks.
  std::vector<Caller> answer();
  // While none of these has input, there is nothing to answer.
  std::vector<int> inputs() const;

  // Connections that have not given the token. Any more wait in the listener's queue.
  static constexpr std::size_t kMostStrangers = 64;
  static constexpr std::size_t kMostAddresses = 16;

 private:
  struct Stranger {
    os::Descriptor socket;
    os::LineChannel channel;
    os::Clock::time_point came = os::Clock::now();
  };

  void listen_on(const std::string& ip);
  std::optional<std::string> node_in(const std::string& introduction) const;

  os::SocketAddress address_;
  std::string token_;
  std::set<std::string> expected_at_;
  std::vector<os::Descriptor> listeners_;
  std::list<Stranger> strangers_;
};

// The agent's end. Gives the connection once its turn has come, or none if it never does.
// Throws Error if the call fails.
os::Descriptor call_back(const text::Json& invitation);

}  // namespace ibwarden::verify
