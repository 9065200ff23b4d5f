#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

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

// Takes a request up to its blank line, whatever bytes it holds, and gives all that is to be sent.
std::vector<SharedText> answer_request(const std::string& head, const HttpHandler& handler);

struct HttpLimits {
  std::size_t request_bytes = std::size_t{16} * 1024;
  std::chrono::milliseconds to_ask{5'000};
  std::chrono::milliseconds to_receive{60'000};
  // Past either, the oldest client makes room. The second bounds the memory that slow readers pin.
  std::size_t connections = 128;
  std::size_t bodies_in_flight = 6;
};

// Serves from a thread of its own, which never waits for any one client.
class HttpServer {
 public:
  // "HOST:PORT", "[IPv6]:PORT", or "PORT" on loopback. Port 0 takes a free one. Throws Error.
  HttpServer(const std::string& address, HttpHandler handler, HttpLimits limits = {});
  ~HttpServer();

  // As it was bound, in numbers.
  const std::string& address() const;
  bool on_loopback() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace ibwarden::monitor
