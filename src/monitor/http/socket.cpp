#include "socket.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::monitor {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses resolve(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const bool has_host = colon != std::string::npos;
  const auto port = text::parse_unsigned(has_host ? address.substr(colon + 1) : address);
  std::string host = has_host ? address.substr(0, colon) : "127.0.0.1";
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  // ":9685" is every address to some programs and loopback to others, so it is not guessed at.
  if (!port || *port > 65'535 || host.empty() ||
      (!bracketed && host.find(':') != std::string::npos)) {
    throw Error(fmt::format("cannot listen on '{}', which is not HOST:PORT", address),
                "write 127.0.0.1:9685 or [::1]:9685 for this host, or 0.0.0.0:9685 for all");
  }
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(*port).c_str(), &hints, &found)) {
    throw Error(fmt::format("cannot listen on {}: {}", address, gai_strerror(code)),
                "give an address of this host");
  }
  return {found, freeaddrinfo};
}

ListeningSocket with_bound_address(os::Descriptor socket) {
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&bound), &size);
  getnameinfo(reinterpret_cast<sockaddr*>(&bound), size, host.data(), host.size(), port.data(),
              port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string name = host.data();
  return {std::move(socket),
          (bound.ss_family == AF_INET6 ? "[" + name + "]" : name) + ":" + port.data(),
          name.starts_with("127.") || name == "::1"};
}

}  // namespace

ListeningSocket listen_on(const std::string& address) {
  const Addresses addresses = resolve(address);
  int failure = 0;
  for (const addrinfo* each = addresses.get(); each != nullptr; each = each->ai_next) {
    os::Descriptor fd(socket(each->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int on = 1;
    if (fd && setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(fd.get(), each->ai_addr, each->ai_addrlen) == 0 && listen(fd.get(), SOMAXCONN) == 0) {
      return with_bound_address(std::move(fd));
    }
    failure = errno;
    if (failure == EADDRINUSE) break;  // the name's other address would hide the other server
  }
  throw Error(
      fmt::format("cannot listen on {}: {}", address, std::generic_category().message(failure)),
      failure == EADDRINUSE ? "stop the program that has the port, or choose another with --listen"
      : failure == EACCES   ? "choose a port above 1023"
                            : "give an address of this host");
}

}  // namespace ibwarden::monitor
