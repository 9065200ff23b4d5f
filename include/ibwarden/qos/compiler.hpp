#pragma once

#include <optional>
#include <vector>

#include "ibwarden/qos/arbitration.hpp"
#include "ibwarden/qos/policy.hpp"
#include "ibwarden/qos/target.hpp"

// From classes and shares to lanes and weights.
namespace ibwarden::qos {

// How far from its share a class may be, under any reading.
inline constexpr double kShareTolerance = 0.01 + 1e-9;

// The number of entries in most ports' arbitration tables.
inline constexpr unsigned kCommonEntries = 8;
// OpenSM does not program the second block of a 64-entry table.
inline constexpr unsigned kUsableEntries = 32;

struct LaneShare {
  VirtualLane lane{};
  double share = 0;
};

// The low table that comes nearest to the shares, which add up to 1. Every lane gets weight, so
// the table is longer than `entries` only if there are more lanes than that.
//
// It keeps to 8 entries and to multiples of 64 where that is within the tolerance. Such a table
// suits every MTU and port, so learning more about the fabric does not change it.
ArbitrationTable fit_weights(const std::vector<LaneShare>& wanted, unsigned entries, unsigned mtu);

struct FittedTable {
  ArbitrationTable table;
  double error = 1;  // the furthest that a lane is from its share, under any reading

  bool is_nearer_than(const FittedTable& other) const;
};

// Like fit_weights(), but with exactly `entries` entries, which must be no fewer than the lanes.
FittedTable fit_full_table(const std::vector<LaneShare>& wanted, unsigned entries, unsigned mtu);

struct Compiled {
  SlToVl sl_to_vl{};
  Arbiter arbiter;
  // Set if there are more classes than lanes or table entries. Some class then gets no guarantee.
  std::optional<Problem> lack_of_lanes;
};

// It ignores the policy's raw tables.
Compiled compile(const Policy& policy, const Target& target);

}  // namespace ibwarden::qos
