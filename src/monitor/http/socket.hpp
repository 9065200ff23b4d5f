#pragma once

#include <string>

#include "ibwarden/os/descriptor.hpp"

namespace ibwarden::monitor {

struct ListeningSocket {
  os::Descriptor socket;  // does not block
  std::string address;
  bool on_loopback = false;
};

// Takes what HttpServer does. Throws Error.
ListeningSocket listen_on(const std::string& address);

}  // namespace ibwarden::monitor
