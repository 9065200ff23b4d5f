// cpp-httplib parses requests and writes replies, but does not get the sockets. Its own loop gives
// each client a thread of a small pool for as long as bytes trickle in, and reads a header of any
// length, so that a few slow clients would keep Prometheus out.
#include <httplib.h>

#include "ibwarden/monitor/server.hpp"

namespace ibwarden::monitor {
namespace {

// Reads a request from memory, and keeps what is written.
class Exchange final : public httplib::Stream {
 public:
  explicit Exchange(std::string_view request) : unread_(request) {}

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* to, std::size_t size) override {
    const std::size_t count = unread_.copy(to, size);
    unread_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* from, std::size_t size) override {
    written.append(from, size);
    return static_cast<ssize_t>(size);
  }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return 0; }

  std::string written;

 private:
  std::string_view unread_;
};

class Responder final : public httplib::Server {
 public:
  explicit Responder(const HttpHandler& handler) {
    set_default_headers({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
    set_pre_routing_handler([this, &handler](const auto& request, httplib::Response& response) {
      respond(handler, request, response);
      return HandlerResponse::Handled;
    });
  }

  std::vector<SharedText> answer(std::string_view head) {
    Exchange exchange(head);
    bool closed = false;
    // Two ranges of a body that changes would not fit together, so the whole is always sent.
    process_request(exchange, true, closed, [](httplib::Request& asked) { asked.ranges.clear(); });
    body_.insert(body_.begin(), share(std::move(exchange.written)));
    return std::move(body_);
  }

 private:
  // The library is told only the body's length, or it would copy and compress it for each client.
  void respond(const HttpHandler& handler, const httplib::Request& request,
               httplib::Response& response) {
    if (request.method != "GET" && request.method != "HEAD") {
      response.status = 405;
      return response.set_header("Allow", "GET, HEAD");
    }
    HttpReply reply = handler(request.path);
    std::size_t length = 0;
    for (const SharedText& piece : reply.body) length += piece->size();
    response.status = reply.status;
    response.set_header("Content-Type", reply.content_type);
    response.set_header("Content-Length", std::to_string(length));
    response.set_header("Accept-Ranges", "none");
    if (request.method == "GET") body_ = std::move(reply.body);
  }

  std::vector<SharedText> body_;
};

}  // namespace

std::vector<SharedText> answer_request(const std::string& head, const HttpHandler& handler) {
  return Responder(handler).answer(head);
}

}  // namespace ibwarden::monitor
