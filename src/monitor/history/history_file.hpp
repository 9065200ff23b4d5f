#pragma once

#include <string>

#include "ibwarden/os/descriptor.hpp"

// Both throw Error unless the path is, or can become, a plain file with the permission that they
// need.
namespace ibwarden::monitor {

void check_readable(const std::string& path);

// Makes the file if need be. The lock lasts as long as the descriptor, or the process.
os::Descriptor lock_for_writing(const std::string& path);

}  // namespace ibwarden::monitor
