#include <gmock/gmock.h>

#include "ibwarden/audit/cable_sheet.hpp"
#include "ibwarden/audit/review.hpp"
#include "support/fake_registers.hpp"

namespace ibwarden::audit {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kOnCopper = "leaf002/1";
constexpr const char* kOnOptics = "leaf002/5";

class Health : public ::testing::Test {
 protected:
  LinkHealth& at(std::string_view end) { return tree.snapshot.link_health.at(tree.ref(end)); }
  // As if it had had these rates for a day.
  void plant(std::string_view end, ByStage<double> rates) {
    Snapshot one{.fabric = tree.snapshot.fabric};
    one.link_health[tree.ref(end)] = at(end);
    one.link_health[tree.ref(end)].counts = BitCounts();
    testing::run_links(one, 24h, {{tree.ref(end), rates}});
    at(end) = one.link_health.at(tree.ref(end));
  }
  void make_all_alike(double raw) {
    for (auto& [port, health] : tree.snapshot.link_health) health.counts = BitCounts();
    std::map<PortRef, ByStage<double>> rates;
    for (const auto& [port, health] : tree.snapshot.link_health) rates[port] = {raw};
    testing::run_links(tree.snapshot, 24h, rates);
  }
  // Keeps a baseline, and lets time pass.
  void later(std::chrono::seconds time, std::string_view end, ByStage<double> rates) {
    tree.snapshot.origin.counters_at_ms = 1000;
    baseline = tree.snapshot;
    tree.snapshot.origin.counters_at_ms += std::chrono::milliseconds(time).count();
    testing::run_links(tree.snapshot, time, {{tree.ref(end), rates}});
  }
  Report report(bool compare = false) {
    options.baseline = baseline ? &*baseline : nullptr;
    return review(tree.snapshot, options, {.compare = compare});
  }
  // Each as "warning link.ber leaf002/1".
  std::vector<std::string> named(bool compare = false) {
    std::vector<std::string> all;
    for (const Finding& finding : report(compare).findings) {
      if (!finding.rule.starts_with("link.") && !finding.rule.starts_with("baseline.")) continue;
      all.push_back(fmt::format("{} {} {}", to_string(finding.severity), finding.rule,
                                testing::places_of(finding).at(0)));
    }
    return all;
  }
  std::string note(std::string_view rule, bool compare = false) {
    return std::get<PortPlace>(testing::findings_of(report(compare), rule).at(0).where.at(0)).note;
  }
  std::vector<std::string> unchecked() {
    std::vector<std::string> all;
    for (const auto& [what, why] : report().not_checked)
      all.push_back(fmt::format("{}: {}", what, why));
    return all;
  }

  testing::Builder tree = testing::ndr_tree(8);
  std::optional<Snapshot> baseline;
  Options options;
};

TEST_F(Health, SoundNdrFabricsAreQuiet) {
  for (const unsigned radix : {4, 6, 8, 16}) {
    tree = testing::ndr_tree(radix);
    baseline.reset();
    EXPECT_THAT(named(), IsEmpty()) << radix;
    EXPECT_THAT(unchecked(), Not(Contains(HasSubstr("bit error"))));
    later(1h, kOnCopper, {1e-12});
    EXPECT_THAT(named(), IsEmpty()) << radix;
  }
}

TEST_F(Health, EachLimitOfNdrWarnsAtHalfAndFailsAtTheWhole) {
  options.thresholds.outlier_factor = 1e30;
  for (const auto& [end, stage, limit] :
       {std::tuple(kOnCopper, ErrorStage::raw, 1e-6), std::tuple(kOnOptics, ErrorStage::raw, 1e-5),
        std::tuple(kOnOptics, ErrorStage::effective, 1e-11),
        std::tuple(kOnCopper, ErrorStage::symbol, 1e-14)}) {
    const auto with = [&](double rate) {
      ByStage<double> rates;
      rates[stage] = rate;
      plant(end, rates);
      return named();
    };
    EXPECT_THAT(with(limit), ElementsAre(fmt::format("error link.ber {}", end))) << limit;
    EXPECT_THAT(with(limit / 2), ElementsAre(fmt::format("warning link.ber {}", end))) << limit;
    EXPECT_THAT(with(limit * 0.4), IsEmpty()) << limit;
  }
}

TEST_F(Health, TheLimitGoesByChipSpeedAndFecMode) {
  options.thresholds.outlier_factor = 1e30;
  plant(kOnCopper, {2e-7});
  EXPECT_THAT(named(), IsEmpty());
  at(kOnCopper).fec_mode = 7;
  EXPECT_THAT(named(), ElementsAre("error link.ber leaf002/1"));
  tree.limit(kOnCopper, "4xHDR");
  at(kOnCopper).fec_mode = 13;
  EXPECT_THAT(named(), Contains("error link.ber leaf002/1"));
  tree.node("leaf002").device_id = 54000;
  EXPECT_THAT(named(), Not(Contains("error link.ber leaf002/1")));
}

TEST_F(Health, AModeOutsideTheTableGetsTheHighestLimitsAndIsListed) {
  plant(kOnCopper, {1e-12, 2e-11});
  at(kOnCopper).fec_mode = 16;
  EXPECT_THAT(named(), ElementsAre("error link.ber leaf002/1"));
  EXPECT_THAT(unchecked(), Contains(HasSubstr("exact limits for bit errors at 1 port")));
}

TEST_F(Health, AFaultOfEveryLinkIsNotTheNorm) {
  make_all_alike(2e-5);
  EXPECT_EQ(testing::findings_of(report(), "link.ber").at(0).where.size(), 2 * 64U);
  EXPECT_EQ(report().exit_status(), 1);
}

TEST_F(Health, ALinkFarAboveItsLikeIsNamedWithinTheLimit) {
  make_all_alike(1e-10);
  plant(kOnOptics, {2e-7});
  EXPECT_THAT(named(), ElementsAre("warning link.ber-rising leaf002/5"));
  EXPECT_THAT(note("link.ber-rising"), HasSubstr("most similar links have 1.0e-10 or less"));
  plant(kOnOptics, {5e-8});
  EXPECT_THAT(named(), IsEmpty()) << "a two-hundredth of the limit";
}

TEST_F(Health, AClimbIsNamedWhileTheDaysRateAndTheCountersHideIt) {
  make_all_alike(2e-8);
  later(10s, kOnOptics, {4e-7});
  EXPECT_THAT(named(), ElementsAre("warning link.ber-rising leaf002/5"));
  EXPECT_THAT(note("link.ber-rising"),
              HasSubstr("4.0e-07 in the last 10 s, and it was 2.0e-08 before"));
  later(10s, kOnOptics, {3e-5});
  EXPECT_THAT(named(), ElementsAre("error link.ber leaf002/5"));
  baseline.reset();
  EXPECT_THAT(named(), IsEmpty());
}

TEST_F(Health, RatesWithoutCountsAreStillJudged) {
  later(1h, kOnCopper, {1e-9});
  at(kOnCopper).counts->errors = baseline->link_health.at(tree.ref(kOnCopper)).counts->errors = {};
  at(kOnCopper).rates.raw = 3e-6;
  EXPECT_THAT(named(), ElementsAre("error link.ber leaf002/1"));
  at(kOnCopper).counts.reset();
  EXPECT_THAT(named(), ElementsAre("error link.ber leaf002/1"));
}

TEST_F(Health, OnlyAPeriodLongEnoughToShowErrorsClearsOldOnes) {
  plant(kOnCopper, {1e-12, 0, 1e-13});
  later(10s, kOnCopper, {1e-12});
  EXPECT_THAT(named(), ElementsAre("error link.ber leaf002/1"));
  later(1h, kOnCopper, {1e-12});
  EXPECT_THAT(named(), ElementsAre("info link.ber-past leaf002/1"));
}

TEST_F(Health, AQuietMomentDoesNotClearErrorsThatComeInBursts) {
  plant(kOnCopper, {1e-12, 1e-9});
  later(5min, kOnCopper, {1e-12});
  EXPECT_THAT(named(), ElementsAre("error link.ber leaf002/1"));
}

TEST_F(Health, TheWorseOfTwoPeriodsCounts) {
  EarlierHealth earlier{{tree.ref(kOnCopper), {at(kOnCopper)}}};
  later(20min, kOnCopper, {1e-12, 0, 1e-13});
  earlier.begin()->second.insert(earlier.begin()->second.begin(), at(kOnCopper));
  later(30min, kOnCopper, {1e-12});
  options.earlier_health = &earlier;
  EXPECT_THAT(note("link.ber"), HasSubstr("symbol bit error rate 4.0e-14 in the last 50"));
}

TEST_F(Health, RatesThatADeviceLeavesEmptyAreNotZero) {
  at(kOnCopper).rates = {};
  at(kOnCopper).counts->errors = {};
  tree.snapshot.counters->at(tree.ref(kOnCopper)).set(Counter::fec_uncorrectable_blocks, 500);
  EXPECT_THAT(unchecked(), Contains("link health: this file lacks it for 1 port"));
  EXPECT_THAT(named(), ElementsAre("warning link.errors leaf002/1"));
}

TEST_F(Health, AClimbWithinWhatIsNormalIsQuiet) {
  make_all_alike(1e-9);
  later(1h, kOnCopper, {5e-8});
  EXPECT_THAT(named(), IsEmpty());
}

TEST_F(Health, NothingIsFixedByGoingUnread) {
  plant(kOnCopper, {1e-12, 1e-10});
  later(1h, kOnCopper, {1e-12});
  at(kOnCopper).rates.effective.reset();
  at(kOnCopper).counts->errors.effective = 0;
  EXPECT_THAT(note("baseline.unconfirmed", true),
              HasSubstr("effective bit error rate was not read"));
  plant(kOnCopper, {3e-6});
  later(1h, kOnCopper, {3e-6});
  for (auto& [port, health] : tree.snapshot.link_health) health.medium = Medium::unknown;
  EXPECT_THAT(report(true).fixed.value(), IsEmpty());
}

TEST_F(Health, OneOrTwoErrorsAreNoRate) {
  at(kOnCopper).counts = {10'000, 4'000'000'000'000, {0, 0, 2}};
  at(kOnCopper).rates = {0.0, 0.0, 5e-13};
  EXPECT_THAT(named(), IsEmpty());
  at(kOnCopper).counts->errors.symbol = 3;
  EXPECT_THAT(named(), ElementsAre("warning link.ber leaf002/1")) << "it may be one bad block";
  at(kOnCopper).counts->errors.symbol = 30;
  EXPECT_THAT(named(), ElementsAre("error link.ber leaf002/1"));
}

TEST_F(Health, BlocksThatAreSentAgainAreNoErrors) {
  tree.snapshot.counters->at(tree.ref(kOnCopper)).set(Counter::fec_uncorrectable_blocks, 500);
  EXPECT_THAT(named(), IsEmpty());
  at(kOnCopper).fec_mode = 7;
  plant(kOnCopper, {1e-12});
  EXPECT_THAT(named(), ElementsAre("warning link.errors leaf002/1"));
}

TEST_F(Health, AHotModuleWarnsAndOneAtItsAlarmFails) {
  at(kOnOptics).celsius = 70;
  EXPECT_THAT(named(), ElementsAre("warning link.hot leaf002/5"));
  at(kOnOptics).celsius = 66;
  EXPECT_THAT(named(), IsEmpty());
  at(kOnOptics).alarm_celsius = 65;
  EXPECT_THAT(named(), ElementsAre("error link.hot leaf002/5"));
  at(kOnOptics).celsius.reset();
  EXPECT_THAT(unchecked(), Contains(HasSubstr("the temperature at 1 port")));
}

TEST_F(Health, AFlappingLinkSaysWhyItDroppedAndWhoIsToBlame) {
  const PortRef far = tree.port(kOnOptics).peer.value();
  at(kOnOptics).last_drop = {23, 0, Blame::unknown};
  EXPECT_THAT(named(), IsEmpty()) << "somebody pulled it";
  tree.snapshot.link_health.at(far).last_drop = {2, 0, Blame::this_end};
  EXPECT_THAT(named(), ElementsAre("info link.last-drop spine001/2"));
  for (const PortRef end : {tree.ref(kOnOptics), far})
    tree.snapshot.counters->at(end).set(Counter::link_downed, 5);
  EXPECT_THAT(
      note("link.flapping"),
      HasSubstr("last dropped because of too many bit errors, and its own receiver is to blame"));
}

TEST_F(Health, WhatWasNotReadIsSaid) {
  tree.snapshot.link_health.erase(tree.ref(kOnCopper));
  EXPECT_THAT(unchecked(), Contains("link health: this file lacks it for 1 port"));
  tree.snapshot.link_health.clear();
  EXPECT_THAT(unchecked(), Contains(HasSubstr("--link-health reads")));
  tree = testing::fat_tree(4);
  EXPECT_THAT(unchecked(), Not(Contains(HasSubstr("link health"))));
  options.wants_link_health = true;
  EXPECT_THAT(unchecked(), Contains(HasSubstr("link health: this file does not hold it")));
}

TEST_F(Health, ACableIsFixedOnlyOnceItHasBeenSeenToBeSound) {
  plant(kOnCopper, {3e-6});
  later(1min, kOnCopper, {1e-10});
  EXPECT_THAT(named(true), ElementsAre("error link.ber leaf002/1"));
  at(kOnCopper).counts = BitCounts();
  testing::run_links(tree.snapshot, 1min, {{tree.ref(kOnCopper), {1e-10}}});
  EXPECT_THAT(note("baseline.unconfirmed", true), HasSubstr("too little time has passed"));
  testing::run_links(tree.snapshot, 10min);
  EXPECT_EQ(report(true).fixed.value().at(0).rule, "link.ber");
  tree.snapshot.link_health.erase(tree.ref(kOnCopper));
  EXPECT_THAT(report(true).fixed.value(), IsEmpty());
  tree.snapshot.link_health.clear();
  EXPECT_THAT(report(true).fixed.value(), IsEmpty());
}

TEST_F(Health, ALinkIsNotFixedByItsLikeGettingAsBad) {
  make_all_alike(1e-10);
  plant(kOnOptics, {2e-7});
  later(1h, kOnOptics, {2e-7});
  make_all_alike(2e-7);
  options.thresholds.climb_factor = 1e30;
  EXPECT_THAT(note("baseline.unconfirmed", true), HasSubstr("is still 2.0e-07"));
}

TEST_F(Health, TheSheetHasBothEndsReadings) {
  plant(kOnOptics, {2e-5, 3e-12});
  at(kOnOptics).celsius = 61;
  const std::string sheet = os::write_to_string(
      [&](os::Output& out) { write_cable_sheet(out, report(), tree.snapshot, nullptr); });
  EXPECT_THAT(
      sheet,
      HasSubstr("guid_b,raw_ber_a,effective_ber_a,symbol_ber_a,celsius_a,last_drop_a,raw_ber_b"));
  EXPECT_THAT(sheet, HasSubstr(",2e-05,3e-12,0,61,,"));
}

}  // namespace
}  // namespace ibwarden::audit
