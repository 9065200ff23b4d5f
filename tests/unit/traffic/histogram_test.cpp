#include "ibwarden/traffic/histogram.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "ibwarden/traffic/pacer.hpp"

namespace ibwarden::traffic {
namespace {

using namespace std::chrono_literals;

TEST(Histogram, MergedQuantilesAreWithinFourPerMilleOfTheSortedSamples) {
  std::mt19937_64 random(1);  // NOLINT: the same samples every time
  std::vector<std::int64_t> samples;
  std::array<Histogram, 2> halves;
  for (std::size_t i = 0; i < 10'000; ++i) {
    samples.push_back(static_cast<std::int64_t>(random() >> (24 + random() % 38)));
    halves.at(i % 2).record(std::chrono::nanoseconds(samples.back()));
  }
  std::ranges::sort(samples);
  Histogram all;
  for (const Histogram& half : halves) all.merge(half);
  for (const double part : {0.1, 0.5, 0.99, 0.999}) {
    const auto exact = static_cast<double>(samples.at(std::lround(part * 10'000) - 1));
    EXPECT_NEAR(all.quantile(part).count(), exact, exact * 0.004) << part;
  }
  EXPECT_EQ(all.min().count(), samples.front());
  EXPECT_EQ(all.max().count(), samples.back());
  EXPECT_EQ(text::decode<Histogram>(text::parse_json(to_string(text::encode(all)), {})), all);
}

TEST(Histogram, IsTheSameWhenPackedAndRecordsOnAfterwards) {
  Histogram open;
  for (const auto time : {7ns, 900ns, 900ns, 5000ns}) open.record(time);
  Histogram packed = open;
  packed.pack();
  EXPECT_TRUE(packed == open);
  EXPECT_EQ(packed.quantile(0.5), open.quantile(0.5));
  for (Histogram* one : {&open, &packed}) one->record(3ns, 5);
  EXPECT_TRUE(packed == open);
  EXPECT_EQ(packed.quantile(0.6), 7ns);
}

TEST(Histogram, ASampleCanStandForSeveral) {
  Histogram samples;
  samples.record(100ns);
  samples.record(200ns, 3);
  EXPECT_EQ(samples.quantile(0.5), 200ns);
  EXPECT_DOUBLE_EQ(samples.mean().count(), 175);
  EXPECT_DOUBLE_EQ(samples.deviation().count(), 50);
}

TEST(Pacer, MessagesFallDueWhetherOrNotEarlierOnesWereTaken) {
  const os::Clock::time_point start(1s);
  Pacer pacer(1000, start);
  EXPECT_EQ(pacer.due(start - 1ns), 0);
  EXPECT_EQ(pacer.due(start + 9500us), 10);
  pacer.take(4);
  EXPECT_EQ(pacer.next_due(), start + 4ms);
  pacer.limit_backlog(start + 9500us, 2);
  EXPECT_EQ(pacer.due(start + 9500us), 2);
}

}  // namespace
}  // namespace ibwarden::traffic
