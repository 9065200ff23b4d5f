#include "ibwarden/packets/hardware.hpp"

#include <array>
#include <random>

#include "ibwarden/text/units.hpp"

namespace ibwarden::packets {

Hardware draw_hardware(std::uint64_t seed) {
  // The standard fixes this engine's numbers, but not those of its distributions.
  std::mt19937_64 random(seed);
  const auto between = [&](unsigned least, unsigned most) {
    return least + static_cast<unsigned>(random() % (most - least + 1));
  };
  using std::chrono::nanoseconds;
  return {.weight = static_cast<WeightRule>(between(0, 2)),
          .low_turn = static_cast<LowTurn>(between(0, 1)),
          .service = static_cast<Hardware::Service>(between(0, 2)),
          .buffer_time = nanoseconds(between(1500, 6000)),
          .least_buffer_bytes = 1024 * between(32, 64),
          .switch_delay = nanoseconds(between(90, 200)),
          .adapter_delay = nanoseconds(between(300, 550)),
          .credit_delay = nanoseconds(between(50, 300)),
          .shortest_cable = 1,
          .longest_cable = static_cast<double>(between(3, 30)),
          .link_efficiency = between(990, 1000) / 1000.0,
          .acknowledges_every_message = between(0, 1) == 0,
          .slow_slot_ignores_lanes = between(0, 1) == 0,
          .seed = seed};
}

std::string to_string(const Hardware& hardware) {
  constexpr std::array kWeights = {"weights count whole packets", "weights count headers too",
                                   "overspent weight is carried over"};
  constexpr std::array kLowTurns = {"one packet", "a whole entry"};
  constexpr std::array kServices = {"input ports in turn", "input lanes in turn",
                                    "the oldest packet first"};
  return fmt::format(
      "{}; the low table sends {} at a time; switches serve {}; a lane buffers {} of its link; "
      "cables are {:g} to {:g} m",
      kWeights.at(number(hardware.weight)), kLowTurns.at(number(hardware.low_turn)),
      kServices.at(number(hardware.service)), text::format_duration(hardware.buffer_time),
      hardware.shortest_cable, hardware.longest_cable);
}

}  // namespace ibwarden::packets
