#include "ibwarden/qos/arbitration.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "ibwarden/qos/compiler.hpp"

namespace ibwarden::qos {
namespace {

ArbitrationTable table_of(std::initializer_list<std::pair<unsigned, unsigned>> entries) {
  ArbitrationTable table;
  for (const auto& [lane, weight] : entries)
    table.push_back({VirtualLane(lane), std::uint8_t(weight)});
  return table;
}

// One table, stepped a packet at a time. It shares no arithmetic with the product.
class TableWalk {
 public:
  TableWalk(const ArbitrationTable& table, Lanes busy, unsigned mtu, WeightRule weight)
      : carries_(weight == WeightRule::carried_over),
        packet_(static_cast<int>(mtu / 64) + (weight == WeightRule::with_headers ? 1 : 0)) {
    for (const ArbitrationEntry& entry : table) {
      if (entry.weight != 0 && busy[number(entry.lane)]) entries_.push_back({entry, 0});
    }
    at_ = entries_.size() - 1;
  }

  bool is_idle() const { return entries_.empty(); }
  bool entry_goes_on() const { return entries_[at_].second >= (carries_ ? packet_ : 1); }

  unsigned send() {
    while (!entry_goes_on()) {
      at_ = (at_ + 1) % entries_.size();
      auto& [entry, balance] = entries_[at_];
      balance = (carries_ ? balance : 0) + entry.weight;
    }
    entries_[at_].second -= packet_;
    return number(entries_[at_].first.lane);
  }

 private:
  bool carries_;
  int packet_;
  std::vector<std::pair<ArbitrationEntry, int>> entries_;
  std::size_t at_;
};

struct Observed {
  std::array<double, kLanes> share{};
  std::array<double, kLanes> longest_gap{};  // in bytes
};

Observed run_arbiter(const Arbiter& arbiter, Lanes busy, Reading reading, unsigned packets) {
  TableWalk high(arbiter.high, busy, arbiter.mtu, reading.weight);
  TableWalk low(arbiter.low, busy, arbiter.mtu, reading.weight);
  std::vector<unsigned> wire;
  while (wire.size() < packets && !(high.is_idle() && low.is_idle())) {
    for (unsigned bytes = 0; !high.is_idle() && wire.size() < packets; bytes += arbiter.mtu) {
      if (bytes > 0 && arbiter.high_limit != 255 && bytes >= arbiter.high_limit * 4096U) break;
      wire.push_back(high.send());
    }
    if (low.is_idle() || wire.size() >= packets) continue;
    wire.push_back(low.send());
    while (reading.low_turn == LowTurn::whole_entry && low.entry_goes_on()) {
      wire.push_back(low.send());
    }
  }
  Observed seen;
  std::array<std::size_t, kLanes> after_last{};
  for (std::size_t i = 0; i < wire.size(); ++i) {
    const unsigned lane = wire[i];
    seen.share[lane] += 1.0 / static_cast<double>(wire.size());
    if (after_last[lane] != 0) {
      const auto gap = static_cast<double>((i - after_last[lane]) * arbiter.mtu);
      seen.longest_gap[lane] = std::max(seen.longest_gap[lane], gap);
    }
    after_last[lane] = i + 1;
  }
  return seen;
}

TEST(Arbitration, GivesThePublishedRanges) {
  const auto small = shares({.low = table_of({{0, 1}, {1, 2}, {2, 4}, {3, 255}})}, Lanes(0xf));
  EXPECT_EQ(as_percent(small[0]), "0.4 to 14.3%");
  EXPECT_EQ(as_percent(small[3]), "57.1 to 97.3%");
  const auto limited = shares({table_of({{0, 64}}), table_of({{1, 192}}), 1}, Lanes(0x3));
  EXPECT_EQ(as_percent(limited[0]), "25 to 50%");
}

TEST(Arbitration, AnUnboundedHighLimitHoldsTheLowTableForEver) {
  const Arbiter arbiter{table_of({{0, 64}}), table_of({{1, 64}}), 255};
  EXPECT_EQ(shares(arbiter, Lanes(0x3))[1].most, 0);
  EXPECT_TRUE(std::isinf(worst_wait(arbiter, VirtualLane{1}, Lanes(0x3)).least));
  EXPECT_EQ(shares(arbiter, Lanes(0x2))[1].least, 1);
}

TEST(Arbitration, AgreesWithAPacketLevelArbiterOnRandomTables) {
  std::mt19937 random(1);
  const auto random_table = [&](unsigned most_entries) {
    ArbitrationTable table(random() % (most_entries + 1));
    for (ArbitrationEntry& entry : table) {
      entry = {VirtualLane(random() % 5), std::uint8_t(random() % (random() % 3 == 0 ? 40 : 256))};
    }
    return table;
  };
  for (int round = 0; round < 60; ++round) {
    const std::uint8_t limit = std::array<std::uint8_t, 5>{0, 1, 2, 6, 255}.at(random() % 5);
    const Arbiter arbiter{random_table(3), random_table(8), limit, 1024U << random() % 3};
    const Lanes busy(round % 2 == 0 ? 0x1f : random());
    for (const Reading reading : kReadings) {
      const Observed seen = run_arbiter(arbiter, busy, reading, 6000);
      const auto predicted = shares(arbiter, busy, reading);
      for (unsigned lane = 0; lane < 5; ++lane) {
        ASSERT_NEAR(seen.share[lane], predicted[lane], 0.005) << round << " VL" << lane;
        ASSERT_LE(seen.longest_gap[lane], worst_wait(arbiter, VirtualLane(lane), busy, reading))
            << round << " VL" << lane;
      }
    }
  }
}

TEST(Arbitration, TheWorstWaitIsReachedWithWholePacketWeights) {
  const Arbiter arbiter{table_of({{3, 64}}), table_of({{1, 192}, {2, 192}, {1, 192}, {0, 64}}), 32};
  for (const Lanes busy : {Lanes(0x7), Lanes(0xf)}) {
    for (const Reading reading : kReadings) {
      const Observed seen = run_arbiter(arbiter, busy, reading, 2000);
      for (unsigned lane = 0; lane < busy.count(); ++lane) {
        EXPECT_EQ(seen.longest_gap[lane], worst_wait(arbiter, VirtualLane(lane), busy, reading));
      }
    }
  }
}

TEST(Weights, HoldRandomSharesToOnePointInAPacketLevelArbiter) {
  std::mt19937 random(2);
  for (int round = 0; round < 30; ++round) {
    std::vector<LaneShare> wanted(2 + random() % 5);
    for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = {VirtualLane(i), 0.05};
    for (auto points = 5 * wanted.size(); points < 100; points += 5) {
      wanted[std::min(random(), random()) % wanted.size()].share += 0.05;
    }
    const unsigned mtu = 256U << random() % 5;
    const unsigned entries = wanted.size() <= 3 ? 8 : 64;
    const ArbitrationTable table = fit_weights(wanted, entries, mtu);
    ASSERT_LE(table.size(), std::min(entries, 32U));
    for (const Reading reading : kReadings) {
      const Observed seen = run_arbiter({.low = table, .mtu = mtu}, Lanes().set(), reading, 20'000);
      for (const LaneShare& lane : wanted) {
        ASSERT_NEAR(seen.share[number(lane.lane)], lane.share, 0.012) << round;
      }
    }
  }
}

TEST(Weights, FitAnyFourSharesThatAreMultiplesOfFiveInEightEntries) {
  for (int a = 1; a <= 20; ++a) {
    for (int b = 0; b <= a; ++b) {
      for (int c = 0; c <= b; ++c) {
        const int d = 20 - a - b - c;
        if (d < 0 || d > c) continue;
        std::vector<LaneShare> wanted;
        for (const int fives : {a, b, c, d}) {
          if (fives != 0) wanted.push_back({VirtualLane(wanted.size()), fives * 0.05});
        }
        const ArbitrationTable table = fit_weights(wanted, 8, 4096);
        ASSERT_LE(table.size(), 8U);
        const auto got = shares({.low = table}, Lanes().set());
        for (const LaneShare& lane : wanted) {
          ASSERT_NEAR(got[number(lane.lane)].least, lane.share, 0.009);
          ASSERT_NEAR(got[number(lane.lane)].most, lane.share, 0.009);
        }
      }
    }
  }
}

TEST(Weights, AreTheSameForLargerPortsAndOtherMtusWhenEightEntriesSuffice) {
  const std::vector<LaneShare> wanted = {{VirtualLane{1}, 0.6}, {VirtualLane{2}, 0.3}, {{}, 0.1}};
  const ArbitrationTable expected = table_of({{1, 192}, {2, 192}, {1, 192}, {0, 64}});
  EXPECT_EQ(fit_weights(wanted, 8, 4096), expected);
  EXPECT_EQ(fit_weights(wanted, 64, 1024), expected);
}

TEST(Weights, UseALongerTableOrASmallerPacketForExtremeShares) {
  const std::vector<LaneShare> wanted = {{VirtualLane{1}, 0.99}, {{}, 0.01}};
  const auto small_share = [&](unsigned entries, unsigned mtu) {
    return shares({.low = fit_weights(wanted, entries, mtu), .mtu = mtu}, Lanes(0x3))[0].most;
  };
  EXPECT_NEAR(small_share(8, 4096), 1.0 / 29, 0.001);
  EXPECT_LE(small_share(32, 4096), 0.02);
  EXPECT_LE(small_share(8, 1024), 0.02);
}

}  // namespace
}  // namespace ibwarden::qos
