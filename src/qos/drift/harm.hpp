#pragma once

#include <string>
#include <vector>

#include "ibwarden/qos/arbitration.hpp"
#include "ibwarden/qos/drift.hpp"

namespace ibwarden::qos::drift {

// All that decides how one output port treats the classes.
struct Treatment {
  SlToVl lanes{};
  Arbiter arbiter;
};

struct Harm {
  std::string victim;  // a class's name
  std::string loss;    // such as "loses its 60%: it shares VL0 with storage and bulk"
};

// The classes that are worse off under `found`, the one that loses most first.
std::vector<Harm> harm_done(const std::vector<NamedClass>& classes, const Treatment& wanted,
                            const Treatment& found);

}  // namespace ibwarden::qos::drift
