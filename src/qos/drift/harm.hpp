#pragma once

#include <string>
#include <vector>

#include "ibwarden/qos/arbitration.hpp"
#include "ibwarden/qos/drift.hpp"

namespace ibwarden::qos::drift {

// Everything that decides how one output port treats the classes.
struct Treatment {
  SlToVl lanes{};
  Arbiter arbiter;
};

struct Harm {
  std::vector<std::string> victims;  // the classes that are worse off
  std::vector<std::string> clauses;  // such as "gpu loses its guaranteed 60%"; the worst first
};

Harm harm_done(const Intent& intent, const Treatment& wanted, const Treatment& found);

// What the port gives each class, against what it should. Classes that should have high priority
// have no share, and are left out.
std::vector<ShareBar> share_bars(const Intent& intent, const Treatment& wanted,
                                 const Treatment& found);

}  // namespace ibwarden::qos::drift
