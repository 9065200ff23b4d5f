#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "ibwarden/os/descriptor.hpp"

// TCP. No socket blocks, and connections send each write at once.
namespace ibwarden::os {

// The error holds only the system's message, since only the caller knows the remedy.
class SocketError : public std::runtime_error {
 public:
  SocketError(const std::string& cause, int error_number)
      : std::runtime_error(cause), number_(error_number) {}

  bool is_unknown_host() const { return number_ == 0; }
  int number() const { return number_; }  // errno

 private:
  int number_;
};

// An empty host is every address, and port 0 a free one. Throws SocketError.
Descriptor listen_on(const std::string& host, std::uint16_t port);
// Accepts a connection that is already waiting, or returns an empty descriptor.
Descriptor accept_waiting(const Descriptor& listener);
// Waits for a caller. Throws Interrupted.
Descriptor accept_from(const Descriptor& listener);
// Tries each of the host's addresses once. Throws SocketError.
Descriptor connect_to(const std::string& host, std::uint16_t port);

bool is_ip_address(const std::string& host);

struct SocketAddress {
  std::string ip;  // IPv4 is written as such, also on an IPv6 socket
  std::uint16_t port = 0;

  bool is_loopback() const { return ip.starts_with("127.") || ip == "::1"; }
};

// "127.0.0.1:9685", "[::1]:9685".
std::string to_string(const SocketAddress& address);

SocketAddress own_address(const Descriptor& socket);
SocketAddress peer_address(const Descriptor& socket);

}  // namespace ibwarden::os
