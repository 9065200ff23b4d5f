#pragma once

#include <vector>

#include "ibwarden/verify/conductor.hpp"

// The phases of an experiment, and the traffic in each.
namespace ibwarden::verify {

// Only the classes that a policy's `roce:` section makes lossless are safe to flood a switch with.
void mark_lossy_classes(const qos::Policy& policy, std::vector<Promise>& promises);

inline constexpr std::chrono::seconds kUsualWindow{2};

// What earlier phases have found. Rates are in bits a second, and 0 until they are measured.
struct Conditions {
  double rate = 0;  // see working_rate()
  double timescale = 1;
  std::vector<double> solo_rates;
  double joint_rate = 0;
};

// The rate that sizes, depths and paces should suit: the link's, unless the pilot found the path to
// be far slower than that, as behind a shaper that nobody mentioned.
double working_rate(double link_rate, double pilot_rate);

Traffic flows_of(const Experiment& experiment, const std::vector<Promise>& promises,
                 const Phase& phase, const Conditions& conditions);

inline constexpr double kPushedPart = 0.4;       // of the link
inline constexpr unsigned kAggressorFactor = 4;  // in QPs; its queues are also twice as deep

// kPushedPart, or less if the class is not promised so much.
double pushed_part(const Promise& promise);

}  // namespace ibwarden::verify
