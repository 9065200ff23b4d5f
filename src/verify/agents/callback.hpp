#pragma once

#include <list>
#include <string>
#include <vector>

#include "ibwarden/os/descriptor.hpp"
#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/text/json.hpp"

namespace ibwarden::verify {

// The port at which agents call back. Anybody may connect, but only those with the token are heard.
class Callback {
 public:
  // HOST, HOST:PORT, :PORT or nothing. Unless the host is an IP address, it listens on every
  // address. Throws Error.
  explicit Callback(const std::string& address);

  // The request that makes an agent call, and then wait so long for its turn.
  text::Json::Object invitation(std::chrono::nanoseconds patience) const;

  struct Caller {
    std::string node;
    os::Descriptor socket;
  };

  // Those who have given the token since the last time. It never waits.
  std::vector<Caller> answer();
  // While none of these has input, there is nothing to answer.
  std::vector<int> inputs() const;

  // Connections that have not given the token. Any more wait in the listener's queue.
  static constexpr std::size_t kMostStrangers = 64;

 private:
  struct Stranger {
    os::Descriptor socket;
    os::LineChannel channel;
    os::Clock::time_point came = os::Clock::now();
  };

  std::optional<std::string> node_in(const std::string& introduction) const;

  std::string host_;
  std::string token_;
  os::Descriptor listener_;
  std::list<Stranger> strangers_;
};

// The agent's end. Gives the connection once its turn has come, or none if it never does.
// Throws Error if the call fails.
os::Descriptor call_back(const text::Json& invitation);

}  // namespace ibwarden::verify
