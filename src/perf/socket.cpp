#include "socket.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/traffic/endpoint.hpp"

namespace ibwarden::perf {
namespace {

using namespace std::chrono_literals;
using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw Error(fmt::format("cannot resolve '{}': {}", host, gai_strerror(error)),
                "check the name, or give an IP address");
  }
  return {found, freeaddrinfo};
}

os::Descriptor socket_for(const addrinfo& address) {
  return os::Descriptor(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

void set_option(const os::Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

// Gives 0 or an error number.
int try_connecting(const os::Descriptor& socket, const addrinfo& address) {
  if (connect(socket.get(), address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  pollfd connected = {socket.get(), POLLOUT, 0};
  int error = ETIMEDOUT;
  socklen_t size = sizeof error;
  if (poll(&connected, 1, 5000) > 0) getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

os::Descriptor listen_at(const std::string& host, std::uint16_t port) {
  const Addresses address = resolve(host, port);
  os::Descriptor listener = socket_for(*address);
  if (!listener && errno == EAFNOSUPPORT && host == "::") return listen_at("0.0.0.0", port);
  set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(listener.get(), address->ai_addr, address->ai_addrlen) != 0 ||
      listen(listener.get(), 1) != 0) {
    throw Error(fmt::format("cannot listen on TCP port {}: {}", port,
                            std::generic_category().message(errno)),
                "choose another with -p");
  }
  return listener;
}

std::string ip_of(const os::Descriptor& connection, decltype(&getsockname) get_address) {
  constexpr std::string_view kMappedIpv4 = "::ffff:";
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> name{};
  if (get_address(connection.get(), address, &size) == 0) {
    getnameinfo(address, size, name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
  }
  const std::string ip = name.data();
  return ip.starts_with(kMappedIpv4) ? ip.substr(kMappedIpv4.size()) : ip;
}

}  // namespace

os::Descriptor accept_one(const std::string& address, std::uint16_t port,
                          const std::function<void()>& listening) {
  const os::Descriptor listener = listen_at(address.empty() ? "::" : address, port);
  listening();
  for (;;) {
    os::throw_if_interrupted();
    if (!os::wait_for_input({listener.get()}, 500ms)) continue;
    os::Descriptor connection(
        accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection) continue;
    set_option(connection, IPPROTO_TCP, TCP_NODELAY, 1);
    return connection;
  }
}

os::Descriptor connect_to(const std::string& host, std::uint16_t port) {
  const Addresses addresses = resolve(host, port);
  const auto deadline = os::Clock::now() + 3s;
  int error = 0;
  do {
    for (const addrinfo* address = addresses.get(); address != nullptr;
         address = address->ai_next) {
      os::Descriptor connection = socket_for(*address);
      error = connection ? try_connecting(connection, *address) : errno;
      if (error != 0) continue;
      set_option(connection, IPPROTO_TCP, TCP_NODELAY, 1);
      return connection;
    }
    os::sleep_for(100ms);
  } while (os::Clock::now() < deadline);
  throw traffic::Fault(fmt::format("cannot connect to {} on TCP port {}: {}", host, port,
                                   std::generic_category().message(error)),
                       "start the same command there first, without a server's name");
}

std::string own_ip(const os::Descriptor& connection) { return ip_of(connection, getsockname); }
std::string peer_ip(const os::Descriptor& connection) { return ip_of(connection, getpeername); }

}  // namespace ibwarden::perf
