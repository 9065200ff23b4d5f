#pragma once

#include <optional>

#include "board.hpp"

namespace ibwarden::rounds {

// One way to test a port.
class Tactic {
 public:
  virtual ~Tactic() = default;

  // Whether the replies' cables are the trial's own too.
  virtual bool owns_the_way_back() const = 0;
  virtual bool is_needed(PortId target) const = 0;
  // Uses only what is still free on the board. If `will_do_with_less`, a weaker test is accepted.
  virtual std::optional<Trial> find(Board& board, PortId target, bool will_do_with_less) = 0;
  virtual void note(const Trial& /*placed*/) {}
};

// Fills each round as far as it can, with the ports that need most cables first.
std::vector<Round> pack(const Map& map, const std::vector<Request>& requests, const Terms& terms,
                        Tactic& tactic);

// The rate of the narrowest port.
double narrowest_on(const Map& map, const Ports& way);

}  // namespace ibwarden::rounds
