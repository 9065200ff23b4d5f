#include "ibwarden/qos/arbitration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace ibwarden::qos {
namespace {

constexpr double kForEver = std::numeric_limits<double>::infinity();

// One entry's turn, in packets. Under carried_over it is a mean, and may be less than one.
struct Turn {
  unsigned lane;
  double packets;
};

using Round = std::vector<Turn>;

Round round_of(const ArbitrationTable& table, unsigned mtu, Lanes busy, WeightRule weight) {
  // A packet's headers and checksums fit one more block of 64 bytes.
  const double packet = mtu + (weight == WeightRule::with_headers ? kWeightBytes : 0);
  Round round;
  for (const ArbitrationEntry& entry : table) {
    if (entry.weight == 0 || entry.lane >= kManagementLane || !busy[number(entry.lane)]) continue;
    const double packets = double{kWeightBytes} * entry.weight / packet;
    round.push_back(
        {number(entry.lane), weight == WeightRule::carried_over ? packets : std::ceil(packets)});
  }
  return round;
}

double packets_in(const Round& round) {
  double packets = 0;
  for (const Turn& turn : round) packets += turn.packets;
  return packets;
}

// How many high-priority packets go between two turns of the low table.
double high_burst(const Arbiter& arbiter) {
  if (arbiter.high_limit == kUnboundedHighLimit) return kForEver;
  return std::max(1.0, std::ceil(double{kHighLimitBytes} * arbiter.high_limit / arbiter.mtu));
}

double mean_low_turn(const Round& low, Reading reading) {
  if (reading.low_turn == LowTurn::one_packet) return 1;
  double turns_that_send = 0;
  for (const Turn& turn : low) turns_that_send += std::min(1.0, turn.packets);
  return packets_in(low) / turns_that_send;
}

// The longest stretch of a table in which a lane does not send.
struct Absence {
  double packets = 0;
  double turns = 0;
};

Absence longest_absence(const Round& round, unsigned lane) {
  double best_turn = 0;
  for (const Turn& turn : round) {
    if (turn.lane == lane) best_turn = std::max(best_turn, turn.packets);
  }
  if (best_turn == 0) return {kForEver, kForEver};
  Absence longest;
  if (best_turn < 1) {  // The lane must save up weight over several rounds to send a packet.
    const double rounds = std::ceil(1 / best_turn);
    for (const Turn& turn : round) {
      if (turn.lane == lane) continue;
      longest.packets += std::ceil(turn.packets * rounds);
      longest.turns += std::min(rounds, std::ceil(turn.packets * rounds));
    }
    return longest;
  }
  Absence current;
  for (std::size_t i = 0; i < 2 * round.size(); ++i) {
    const Turn& turn = round[i % round.size()];
    if (turn.lane != lane) {
      current = {current.packets + std::ceil(turn.packets), current.turns + 1};
    } else if (turn.packets >= 1) {
      current = {};
    }
    longest = {std::max(longest.packets, current.packets), std::max(longest.turns, current.turns)};
  }
  return longest;
}

double wait_in_high_table(const Arbiter& arbiter, const Round& high, const Round& low,
                          unsigned lane, Reading reading) {
  const double ahead = longest_absence(high, lane).packets;
  double low_turn = 0;
  for (const Turn& turn : low) {
    if (turn.lane != lane) low_turn = std::max(low_turn, std::ceil(turn.packets));
  }
  if (reading.low_turn == LowTurn::one_packet) low_turn = std::min(low_turn, 1.0);
  if (ahead == kForEver) return kForEver;
  // One low turn may be under way, and another comes each time that the limit is reached.
  return ahead + low_turn * (1 + std::floor(ahead / high_burst(arbiter)));
}

double wait_in_low_table(const Arbiter& arbiter, const Round& high, const Round& low, unsigned lane,
                         Reading reading) {
  const Absence ahead = longest_absence(low, lane);
  if (std::ranges::all_of(high, [&](const Turn& turn) { return turn.lane == lane; })) {
    return ahead.packets;
  }
  const double turns = reading.low_turn == LowTurn::one_packet ? ahead.packets : ahead.turns;
  return ahead.packets + (turns + 1) * high_burst(arbiter);
}

void widen(Span& span, double value) {
  span = {std::min(span.least, value), std::max(span.most, value)};
}

}  // namespace

Lanes lanes_of(const ArbitrationTable& table) {
  Lanes lanes;
  for (const ArbitrationEntry& entry : table) {
    if (entry.weight != 0 && entry.lane < kManagementLane) lanes.set(number(entry.lane));
  }
  return lanes;
}

std::array<double, kLanes> shares(const Arbiter& arbiter, Lanes busy, Reading reading) {
  const Round high = round_of(arbiter.high, arbiter.mtu, busy, reading.weight);
  const Round low = round_of(arbiter.low, arbiter.mtu, busy, reading.weight);
  double low_part = high.empty() ? 1 : 0;
  if (!high.empty() && !low.empty()) {
    const double turn = mean_low_turn(low, reading);
    low_part = turn / (turn + high_burst(arbiter));
  }
  std::array<double, kLanes> parts{};
  for (const auto& [round, part] : {std::pair(&high, 1 - low_part), std::pair(&low, low_part)}) {
    const double all = packets_in(*round);
    for (const Turn& turn : *round) parts.at(turn.lane) += part * turn.packets / all;
  }
  return parts;
}

std::array<Span, kLanes> shares(const Arbiter& arbiter, Lanes busy) {
  std::array<Span, kLanes> spans;
  spans.fill({1, 0});
  for (const Reading reading : kReadings) {
    const auto parts = shares(arbiter, busy, reading);
    for (unsigned lane = 0; lane < kLanes; ++lane) widen(spans.at(lane), parts.at(lane));
  }
  return spans;
}

double worst_wait(const Arbiter& arbiter, VirtualLane lane, Lanes busy, Reading reading) {
  busy.set(number(lane));
  const Round high = round_of(arbiter.high, arbiter.mtu, busy, reading.weight);
  const Round low = round_of(arbiter.low, arbiter.mtu, busy, reading.weight);
  return arbiter.mtu * std::min(wait_in_high_table(arbiter, high, low, number(lane), reading),
                                wait_in_low_table(arbiter, high, low, number(lane), reading));
}

Span worst_wait(const Arbiter& arbiter, VirtualLane lane, Lanes busy) {
  Span span{kForEver, 0};
  for (const Reading reading : kReadings) widen(span, worst_wait(arbiter, lane, busy, reading));
  return span;
}

std::string as_percent(Span share) {
  const auto rounded = [](double part) { return std::round(part * 1000) / 10; };
  if (rounded(share.least) == rounded(share.most)) return fmt::format("{:g}%", rounded(share.most));
  return fmt::format("{:g} to {:g}%", rounded(share.least), rounded(share.most));
}

}  // namespace ibwarden::qos
