#pragma once

#include "cases.hpp"

// Whether the senders' paths deliver the policy, measured inside the model by ideal traffic. It
// shares no flow, record or judge with verify.
namespace ibwarden::trial {

// Near a limit, either verdict is right. A latent fault is not at the tested port, and changes
// nothing until a host outside the experiment makes a queue there.
enum class Delivery : std::uint8_t { kept, borderline, latent, broken };

struct Truth {
  Delivery delivery = Delivery::kept;
  std::string why;
};

Truth truth_of(const Case& drawn);

}  // namespace ibwarden::trial
