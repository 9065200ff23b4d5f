#pragma once

#include <optional>
#include <string>

#include "ibwarden/os/socket.hpp"
#include "ibwarden/perf/peers.hpp"
#include "ibwarden/text/message_channel.hpp"

// The client writes messages on a text::MessageChannel, and the server answers each.
// {"error", "remedy", "fault"} from either ends the session.
//
//   {"ibwarden_perf": VERSION, "rdma_cm"}     {"ibwarden_perf": VERSION}
//   {"side"}                                  {"side"}
//   {"do": "connect", "flow", "address"}      {"address", "rdma_cm_port"}
//   {"do": "run", "test", "bytes", ...}       {}, when it is ready for the traffic
//   {"do": "stop"}                            {"received", "sent", "elapsed_ns", "peak"}
//   {"do": "show", "result"}, {"do": "quit"}  nothing
namespace ibwarden::perf {

Error unknown_host(const Meeting& meeting, const os::SocketError& error);

// The TCP connection between the two. Any call may throw what the peer reports, or that it is gone.
class Link {
 public:
  // `role` is the peer's: "server" or "client".
  Link(os::Descriptor connection, std::string_view role, const Meeting& meeting);

  const std::string& own_ip() const { return own_ip_; }
  const std::string& peer_ip() const { return peer_ip_; }

  void send(const text::Json& message);
  text::Json receive();
  // Also sends heartbeats to the peer, so call it now and then during a test.
  bool has_message();
  traffic::Watch watch() {
    return [this] { has_message(); };
  }

  // Says who we are, and returns what the peer said. Throws Error unless it has our version.
  text::Json greet(bool rdma_cm);
  // The device for this session, with this thread pinned near it.
  std::unique_ptr<traffic::Device> open_device(bool rdma_cm) const;

  // Runs an action, and tells the peer of any error before passing it on.
  template <typename Action>
  auto reporting_errors(Action action) {
    try {
      return action();
    } catch (const Error& error) {
      report(error);
      throw;
    }
  }

 private:
  void report(const Error& error);
  void take(text::MessageChannel::Heard heard);

  os::Descriptor connection_;
  text::MessageChannel channel_;
  Meeting meeting_;
  std::string own_ip_;
  std::string peer_ip_;
  std::string peer_;
  std::optional<text::Json> message_;
  os::Clock::time_point last_line_ = os::Clock::now();
  bool greeted_ = false;
  bool broken_ = false;
};

}  // namespace ibwarden::perf
