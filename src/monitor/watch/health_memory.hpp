#pragma once

#include <array>

#include "ibwarden/audit/audit.hpp"
#include "ibwarden/monitor/links.hpp"

namespace ibwarden::monitor {

// Each port's link health is read at its own time, so each has its own earlier readings: one that
// is between one and two lookbacks old, and one that is eight times as old, since symbol errors are
// too rare to judge sooner. These readings advance only when the port is read, so its findings stay
// until then.
class HealthMemory {
 public:
  explicit HealthMemory(Span lookback) : lookback_(lookback) {}

  audit::EarlierHealth take(const Snapshot& snapshot);

 private:
  struct Window {
    LinkHealth start;
    LinkHealth next_start;
  };

  Span lookback_;
  std::map<PortKey, std::array<Window, 2>> windows_;
};

}  // namespace ibwarden::monitor
