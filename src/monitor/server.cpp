#include "ibwarden/monitor/server.hpp"

#include <fmt/format.h>
#include <microhttpd.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <ranges>
#include <set>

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

// The pieces of the body are sent from where they lie, so they must outlive the connection.
MHD_Result queue_reply(MHD_Connection* connection, const HttpReply& reply) {
  std::vector<MHD_IoVec> pieces;
  pieces.reserve(reply.body.size());
  for (const SharedText& piece : reply.body) pieces.push_back({piece->data(), piece->size()});
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      MHD_create_response_from_iovec(pieces.data(), pieces.size(), nullptr, nullptr),
      MHD_destroy_response);
  if (!response) return MHD_NO;
  for (const auto& [name, value] : {std::pair("Content-Type", reply.content_type.c_str()),
                                    {"Allow", "GET, HEAD"},
                                    {"Cache-Control", "no-store"},
                                    {"Connection", "close"},
                                    {"X-Content-Type-Options", "nosniff"}}) {
    MHD_add_response_header(response.get(), name, value);
  }
  return MHD_queue_response(connection, reply.status, response.get());
}

}  // namespace

// libmicrohttpd serves. At its own limit it would stop accepting, and slow clients would keep a
// scrape out, so this class drops old clients before then. Only the library's thread uses them.
class HttpServer::Daemon {
 public:
  Daemon(os::Descriptor listener, HttpHandler handler, HttpLimits limits)
      : address(os::own_address(listener)), handler_(std::move(handler)), limits_(limits) {
    daemon_.reset(MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr, &on_request, this,
        MHD_OPTION_LISTEN_SOCKET, listener.release(),                                //
        MHD_OPTION_NOTIFY_CONNECTION, &on_connection, this,                          //
        MHD_OPTION_CONNECTION_LIMIT, static_cast<unsigned>(2 * limits.connections),  //
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, limits.request_bytes,                    //
        MHD_OPTION_CONNECTION_TIMEOUT, static_cast<unsigned>(limits.idle_asking.count()),
        MHD_OPTION_END));
    if (!daemon_) {
      throw Error("cannot start the HTTP server", "raise the limits on open files and threads");
    }
  }

  const os::SocketAddress address;

 private:
  struct Client {
    MHD_Connection* connection;
    HttpReply reply;
    bool dropped = false;

    bool is_receiving() const { return !reply.body.empty(); }
    // The library finds the socket dead, and closes it.
    void drop() {
      shutdown(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
               SHUT_RDWR);
      dropped = true;
    }
  };

  static void on_connection(void* self, MHD_Connection* connection, void**,
                            MHD_ConnectionNotificationCode event) noexcept {
    Daemon& daemon = *static_cast<Daemon*>(self);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) return daemon.admit(connection);
    daemon.clients_.remove_if([&](const Client& each) { return each.connection == connection; });
  }

  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path,
                               const char* method, const char*, const char*, std::size_t*,
                               void**) noexcept {
    try {
      return static_cast<Daemon*>(self)->answer(connection, method, path);
    } catch (const std::exception&) {
      return queue_reply(connection, {.status = MHD_HTTP_INTERNAL_SERVER_ERROR});
    }
  }

  void admit(MHD_Connection* connection) {
    const std::size_t served = std::ranges::count(clients_, false, &Client::dropped);
    if (served >= limits_.connections) {
      // The first of the least is the oldest that is idle, or else the oldest.
      const auto claim = [](const Client& each) {
        return std::pair(each.dropped, each.is_receiving());
      };
      std::ranges::min_element(clients_, {}, claim)->drop();
    }
    clients_.push_back({connection});
  }

  MHD_Result answer(MHD_Connection* connection, std::string_view method, const char* path) {
    if (method != "GET" && method != "HEAD") {
      return queue_reply(connection, {.status = MHD_HTTP_METHOD_NOT_ALLOWED});
    }
    Client& client = *std::ranges::find(clients_, connection, &Client::connection);
    client.reply = handler_(path);
    drop_readers_of_old_bodies();
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              static_cast<unsigned>(limits_.idle_receiving.count()));
    return queue_reply(connection, client.reply);
  }

  void drop_readers_of_old_bodies() {
    std::set<SharedText> newest;
    for (Client& client : std::views::reverse(clients_)) {
      if (!client.is_receiving()) continue;
      const SharedText& body = client.reply.body.front();
      if (newest.size() < limits_.bodies_in_flight) newest.insert(body);
      if (!newest.contains(body)) client.drop();
    }
  }

  HttpHandler handler_;
  HttpLimits limits_;
  std::list<Client> clients_;  // the oldest first
  std::unique_ptr<MHD_Daemon, decltype(&MHD_stop_daemon)> daemon_{nullptr, MHD_stop_daemon};
};

HttpServer::HttpServer(const std::string& address, HttpHandler handler, HttpLimits limits)
    : daemon_(std::make_unique<Daemon>(listener_at(address), std::move(handler), limits)) {}

HttpServer::~HttpServer() = default;

const os::SocketAddress& HttpServer::address() const { return daemon_->address; }

}  // namespace ibwarden::monitor
