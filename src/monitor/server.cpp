#include "ibwarden/monitor/server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <ranges>
#include <set>
#include <thread>

#include "http_connection.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::monitor {
namespace {

std::string remedy_for_listening(const os::SocketError& error) {
  switch (error.number()) {
    case EADDRINUSE: return "stop the program that has the port, or choose another with --listen";
    case EACCES: return "choose a port above 1023";
    default: return "give an address of this host";
  }
}

os::Descriptor listener_at(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const bool has_host = colon != std::string::npos;
  const auto port = text::parse_unsigned(has_host ? address.substr(colon + 1) : address);
  std::string host = has_host ? address.substr(0, colon) : "127.0.0.1";
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const bool bare_ipv6 = !bracketed && host.find(':') != std::string::npos;
  // ":9685" is every address to some programs and loopback to others, so it is not guessed at.
  if (!port || *port > 65'535 || host.empty() || bare_ipv6) {
    throw Error(fmt::format("cannot listen on '{}', which is not HOST:PORT", address),
                "write 127.0.0.1:9685 or [::1]:9685 for this host, or 0.0.0.0:9685 for all");
  }
  try {
    return os::listen_on(host, static_cast<std::uint16_t>(*port));
  } catch (const os::SocketError& error) {
    throw Error(fmt::format("cannot listen on {}: {}", address, error.what()),
                remedy_for_listening(error));
  }
}

}  // namespace

// Accepts clients, and drops old ones so that slow clients cannot keep a scrape out. Only the
// server's own thread uses the clients.
class HttpServer::Daemon {
 public:
  Daemon(os::Descriptor listener, HttpHandler handler, HttpLimits limits)
      : address(os::own_address(listener)),
        handler_(std::move(handler)),
        limits_(limits),
        listener_(std::move(listener)),
        readiness_(context_, listener_.get()) {
    await_client();
    thread_ = std::jthread([this] { context_.run(); });
  }

  ~Daemon() {
    context_.stop();
    thread_.join();
    readiness_.release();  // listener_ closes the socket
  }

  const os::SocketAddress address;

 private:
  void await_client() {
    readiness_.async_wait(boost::asio::posix::descriptor_base::wait_read, [this](auto) {
      if (os::Descriptor socket = os::accept_waiting(listener_)) {
        admit(std::move(socket));
        return await_client();
      }
      // The caller hung up, or we are out of open files. Trying again at once would spin.
      pause_.expires_after(std::chrono::milliseconds(50));
      pause_.async_wait([this](auto) { await_client(); });
    });
  }

  void admit(os::Descriptor socket) {
    clients_.remove_if([](const auto& client) { return !client->is_open(); });
    if (clients_.size() >= limits_.connections) {
      // This finds the oldest client that is idle, or else the oldest of all.
      (*std::ranges::min_element(clients_, {}, &HttpConnection::is_receiving))->drop();
    }
    const auto answer = [this](const std::string& path) {
      HttpReply reply = handler_(path);
      if (!reply.body.empty()) drop_readers_of_old_bodies(reply.body.front());
      return reply;
    };
    clients_.push_back(HttpConnection::serve(context_, std::move(socket), answer, limits_));
  }

  void drop_readers_of_old_bodies(const SharedText& latest) {
    std::set<SharedText> newest{latest};
    for (const auto& client : std::views::reverse(clients_)) {
      if (!client->is_receiving()) continue;
      if (newest.size() < limits_.bodies_in_flight) newest.insert(client->body());
      if (!newest.contains(client->body())) client->drop();
    }
  }

  HttpHandler handler_;
  HttpLimits limits_;
  os::Descriptor listener_;
  boost::asio::io_context context_;
  boost::asio::posix::stream_descriptor readiness_;
  boost::asio::steady_timer pause_{context_};
  std::list<std::shared_ptr<HttpConnection>> clients_;  // the oldest first
  std::jthread thread_;
};

HttpServer::HttpServer(const std::string& address, HttpHandler handler, HttpLimits limits)
    : daemon_(std::make_unique<Daemon>(listener_at(address), std::move(handler), limits)) {}

HttpServer::~HttpServer() = default;

const os::SocketAddress& HttpServer::address() const { return daemon_->address; }

}  // namespace ibwarden::monitor
