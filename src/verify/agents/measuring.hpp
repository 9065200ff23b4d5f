#pragma once

#include "flow_ends.hpp"

// What an agent measures on one port.
namespace ibwarden::verify {

// Runs the flows, and fills in the contribution, which already lists them in the same order.
void measure_flows(const traffic::Device& device, const std::vector<traffic::Stream>& streams,
                   const std::vector<traffic::Stream>& probes, const traffic::Window& window,
                   Pulse& pulse, Contribution& done);

// Bits a second in the port's busier direction, unless its counters cannot be read.
std::optional<double> watch_port(const traffic::Device& device, std::chrono::nanoseconds time,
                                 Pulse& pulse);

}  // namespace ibwarden::verify
