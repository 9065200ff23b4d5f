#pragma once

#include <chrono>
#include <functional>

#include "ibwarden/lab/inject.hpp"
#include "ibwarden/os/descriptor.hpp"

namespace ibwarden::lab {

inline constexpr const char* kLabVariable = "IBWARDEN_LAB";

// The lab's end of inject(): a socket in its folder, which only its user can enter.
class Control {
 public:
  explicit Control(const std::string& folder);

  // Serves one request, if one comes in time. An Error from `carry_out` is sent back to the client.
  void serve(std::chrono::nanoseconds timeout,
             const std::function<std::string(const Injection&)>& carry_out) const;

 private:
  os::Descriptor socket_;
};

}  // namespace ibwarden::lab
