#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ibwarden/os/socket.hpp"

namespace ibwarden::monitor {

// Bodies are large, and shared by all who ask for them.
using SharedText = std::shared_ptr<const std::string>;
inline SharedText share(std::string text) {
  return std::make_shared<const std::string>(std::move(text));
}

struct HttpReply {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::vector<SharedText> body;  // its pieces, in order
};

// Answers a GET or HEAD of a path.
using HttpHandler = std::function<HttpReply(const std::string& path)>;

struct HttpLimits {
  std::size_t request_bytes = std::size_t{32} * 1024;
  std::chrono::seconds idle_asking{5};      // for the whole request
  std::chrono::seconds idle_receiving{60};  // since the client last took any of the reply
  // Past either of these limits, the oldest client is dropped. The second limit bounds the memory
  // that slow readers keep in use.
  std::size_t connections = 128;
  std::size_t bodies_in_flight = 6;
};

// Serves from a thread of its own, which never waits for any one client.
class HttpServer {
 public:
  // "HOST:PORT", "[IPv6]:PORT", or "PORT" on loopback. Port 0 takes a free one. Throws Error.
  HttpServer(const std::string& address, HttpHandler handler, HttpLimits limits = {});
  ~HttpServer();

  const os::SocketAddress& address() const;

 private:
  class Daemon;
  std::unique_ptr<Daemon> daemon_;
};

}  // namespace ibwarden::monitor
