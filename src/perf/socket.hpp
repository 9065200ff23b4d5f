#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "ibwarden/os/descriptor.hpp"

namespace ibwarden::perf {

// Waits for one TCP connection. Throws Error.
os::Descriptor accept_one(const std::string& address, std::uint16_t port,
                          const std::function<void()>& listening);
// Tries for a few seconds, as the server may have been started at the same moment. Throws Fault.
os::Descriptor connect_to(const std::string& host, std::uint16_t port);

std::string own_ip(const os::Descriptor& connection);
std::string peer_ip(const os::Descriptor& connection);

}  // namespace ibwarden::perf
