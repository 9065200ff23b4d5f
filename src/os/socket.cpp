#include "ibwarden/os/socket.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/os/signals.hpp"

namespace ibwarden::os {
namespace {

void set_option(const Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

// The socket for the first of the host's addresses on which `attempt` gives 0, not an error number.
Descriptor first_socket(const std::string& host, std::uint16_t port,
                        int (*attempt)(const Descriptor&, const addrinfo&)) {
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw SocketError(gai_strerror(code), 0);
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  int error = 0;
  // If the port is taken, listening on the name's other address would hide the other server.
  for (const addrinfo* each = found; each != nullptr && error != EADDRINUSE; each = each->ai_next) {
    Descriptor made(socket(each->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    error = made ? attempt(made, *each) : errno;
    if (error == 0) return made;
  }
  throw SocketError(std::generic_category().message(error), error);
}

int try_listening(const Descriptor& socket, const addrinfo& address) {
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(socket.get(), address.ai_addr, address.ai_addrlen) != 0) return errno;
  return listen(socket.get(), SOMAXCONN) == 0 ? 0 : errno;
}

int try_connecting(const Descriptor& socket, const addrinfo& address) {
  constexpr int kPatienceMs = 5'000;
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  if (connect(socket.get(), address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  pollfd connected = {socket.get(), POLLOUT, 0};
  if (poll(&connected, 1, kPatienceMs) <= 0) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

SocketAddress address_of(const Descriptor& socket, decltype(&getsockname) get_address) {
  constexpr std::string_view kMappedIpv4 = "::ffff:";
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (get_address(socket.get(), address, &size) != 0 ||
      getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  std::string_view ip = host.data();
  if (ip.starts_with(kMappedIpv4)) ip.remove_prefix(kMappedIpv4.size());
  return {std::string(ip), static_cast<std::uint16_t>(std::stoul(port.data()))};
}

}  // namespace

Descriptor listen_on(const std::string& host, std::uint16_t port) {
  if (!host.empty()) return first_socket(host, port, try_listening);
  const bool has_ipv6 = static_cast<bool>(Descriptor(socket(AF_INET6, SOCK_STREAM, 0)));
  return first_socket(has_ipv6 ? "::" : "0.0.0.0", port, try_listening);
}

Descriptor accept_waiting(const Descriptor& listener) {
  Descriptor connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (connection) set_option(connection, IPPROTO_TCP, TCP_NODELAY, 1);
  return connection;
}

Descriptor accept_from(const Descriptor& listener) {
  for (;;) {
    throw_if_interrupted();
    if (!wait_for_input({listener.get()}, std::chrono::milliseconds(500))) continue;
    if (Descriptor connection = accept_waiting(listener)) return connection;
  }
}

Descriptor connect_to(const std::string& host, std::uint16_t port) {
  return first_socket(host, port, try_connecting);
}

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

std::string to_string(const SocketAddress& address) {
  const bool is_ipv6 = address.ip.find(':') != std::string::npos;
  return fmt::format("{}:{}", is_ipv6 ? "[" + address.ip + "]" : address.ip, address.port);
}

SocketAddress own_address(const Descriptor& socket) { return address_of(socket, getsockname); }
SocketAddress peer_address(const Descriptor& socket) { return address_of(socket, getpeername); }

}  // namespace ibwarden::os
