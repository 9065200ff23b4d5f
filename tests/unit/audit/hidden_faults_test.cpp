// A gap, a baseline, a waiver or an option must not turn a fault into a pass.

#include <gmock/gmock.h>

#include "ibwarden/audit/outage.hpp"
#include "ibwarden/audit/review.hpp"
#include "ibwarden/audit/trace.hpp"
#include "ibwarden/fabric/select.hpp"
#include "support/clos.hpp"
#include "support/routed.hpp"
#include "two_readings.hpp"

namespace ibwarden::audit::hidden_faults_test {
namespace {

using testing::Builder;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using testing::findings_of;
using ::testing::HasSubstr;

// gpu1 and gpu2 are on leaf1, and so on to gpu8. Ports 3 and 4 of a leaf go up.
Builder site() { return testing::clos({.leaves = 4, .spines = 2, .hosts = 2}); }

int status_for_job(const Builder& fabric, const std::string& hosts) {
  return review(fabric.snapshot, {}, {.job = JobLists{hosts}}).exit_status();
}

void silence_neighbour(Builder& fabric, std::string_view port) {
  fabric.cut(port).port(port).state = PortState::active;
  fabric.snapshot.gaps.push_back({"the node beyond the port", "no reply", fabric.ref(port)});
}

Manager manager_on(const Builder& fabric, std::string_view port, ManagerState state) {
  return {fabric.ref(port), fabric.snapshot.fabric.port(fabric.ref(port)).guid, state};
}

auto lists_as_not_checked(const char* words) {
  return Field(&Report::not_checked, Contains(Field(&NotChecked::what, HasSubstr(words))));
}

TEST(HiddenFaults, AJobIsNotPassedIfNoCountersCouldBeRead) {
  Builder fabric = site();
  fabric.snapshot.counters.emplace();
  fabric.snapshot.gaps.push_back({"any counters", "no LID", fabric.snapshot.origin.local_port});
  EXPECT_EQ(status_for_job(fabric, "gpu[3-6]"), 3);
}

TEST(HiddenFaults, AGapElsewhereDoesNotHideFromAJobThatThereIsNoMaster) {
  Builder fabric = site();
  silence_neighbour(fabric, "leaf4/2");
  fabric.snapshot.managers = {manager_on(fabric, "gpu1 mlx5_0/1", ManagerState::master)};
  EXPECT_EQ(status_for_job(fabric, "gpu[3-6]"), 0);
  fabric.snapshot.managers.value().clear();
  EXPECT_EQ(status_for_job(fabric, "gpu[3-6]"), 3);
}

TEST(HiddenFaults, ASilentNeighbourDoesNotHideAMissingUplinkFromAJob) {
  Builder fabric = testing::clos({.leaves = 4, .spines = 2, .hosts = 3});
  silence_neighbour(fabric, "leaf2/3");
  EXPECT_EQ(status_for_job(fabric, "gpu[4,7]"), 0);
  fabric = testing::routed(fabric.cut("leaf2/4"));
  EXPECT_EQ(status_for_job(fabric, "gpu[4,7]"), 3);
  EXPECT_EQ(status_for_job(fabric, "gpu[1,7]"), 0);
}

TEST(HiddenFaults, ABaselineWithoutFecCountersDoesNotHideUncorrectableBlocks) {
  TwoReadings readings(site());
  PortCounters& counters = readings.now.snapshot.counters.value().at(readings.now.ref("leaf1/3"));
  counters.set(Counter::fec_uncorrectable_blocks, 9);
  EXPECT_THAT(readings.warnings(), ElementsAre());
  EXPECT_THAT(readings.report(), lists_as_not_checked("FEC errors at 1 port"));
  counters.set(Counter::fec_uncorrectable_blocks, 5000);
  EXPECT_THAT(readings.note("link.errors"), HasSubstr("5,000 in total"));
}

TEST(HiddenFaults, AnIncompleteBaselineIsNamed) {
  Builder baseline = site();
  silence_neighbour(baseline, "leaf4/2");
  EXPECT_THAT(review(site().snapshot, {.baseline = &baseline.snapshot}, {.compare = true}),
              lists_as_not_checked("the baseline did not see"));
}

TEST(HiddenFaults, CableDataThatWasAskedForAndIsMissingIsNamed) {
  EXPECT_THAT(audit(site().snapshot, {.wants_every_cable = true}),
              lists_as_not_checked("cable data"));
}

TEST(HiddenFaults, TheLimitForHdrHoldsWhateverTheOrderOfTheThresholds) {
  EXPECT_EQ(thresholds_with({"hdr-ber=1e-16", " BER=1e-13"}).hdr_bit_error_rate, 1e-16);
  EXPECT_EQ(thresholds_with({"ber=1e-13", "hdr-ber=1e-16"}).hdr_bit_error_rate, 1e-16);
}

TEST(HiddenFaults, AWaiverOfEverythingAtAStandbyDoesNotHideThatThereIsNoMaster) {
  using namespace std::chrono_literals;
  Builder fabric = site();
  fabric.snapshot.managers = {manager_on(fabric, "gpu1 mlx5_0/1", ManagerState::standby)};
  const auto findings_under = [&](const char* rule) {
    const Waiver waiver{
        .rule = rule, .node = "gpu1", .reason = "repair", .last_day = 2200y / 1 / 1};
    return findings_of(review(fabric.snapshot, {}, {.waivers = {waiver}}), "sm.none").size();
  };
  EXPECT_EQ(findings_under(""), 1U);
  EXPECT_EQ(findings_under("sm.none"), 0U);
}

TEST(HiddenFaults, HalfOfTheUplinksIsAWarningAtEveryRate) {
  for (const char* rate : {"4xQDR", "4xFDR10", "4xFDR", "4xEDR"}) {
    for (unsigned half = 2; half <= 9; ++half) {
      const Snapshot snapshot = testing::clos({.spines = 2 * half, .trunk_rate = rate}).snapshot;
      const Outage outage = outage_named(snapshot.fabric, {fmt::format("spine[1-{}]", half)});
      EXPECT_EQ(findings_of(what_if(snapshot, outage), "outage.less-bandwidth").at(0).severity,
                Severity::warning)
          << rate << " " << half;
    }
  }
}

TEST(HiddenFaults, AManagerThatCannotTakeOverDoesNotExcuseTheLossOfTheLastStandby) {
  Builder fabric = testing::clos({.leaves = 4, .spines = 2, .hosts = 2, .rails = 2});
  const auto severity_beside = [&](std::string_view port, ManagerState state) {
    fabric.snapshot.managers = {manager_on(fabric, "gpu1 mlx5_0/1", ManagerState::master),
                                manager_on(fabric, "gpu2 mlx5_0/1", ManagerState::standby),
                                manager_on(fabric, port, state)};
    const Report report = what_if(fabric.snapshot, outage_named(fabric.snapshot.fabric, {"gpu2"}));
    return findings_of(report, "outage.manager-lost").at(0).severity;
  };
  EXPECT_EQ(severity_beside("gpu3 mlx5_0/1", ManagerState::standby), Severity::info);
  EXPECT_EQ(severity_beside("gpu3 mlx5_0/1", ManagerState::discovering), Severity::warning);
  EXPECT_EQ(severity_beside("gpu1 mlx5_1/1", ManagerState::standby), Severity::warning);
}

TEST(HiddenFaults, ATraceFailsIfEitherEndSharesItsLid) {
  const auto status_if_lid_is_shared_by = [](std::string_view port) {
    Builder fabric = site();
    fabric.port("gpu8 mlx5_0/1").lid = fabric.port(port).lid;
    const Resolver resolver(fabric.snapshot.fabric);
    const Route route =
        follow(fabric.snapshot, resolver.route_end("gpu1"), resolver.route_end("gpu3"));
    return trace(fabric.snapshot, route, ServiceLevel{}).exit_status();
  };
  EXPECT_EQ(status_if_lid_is_shared_by("gpu1 mlx5_0/1"), 1);
  EXPECT_EQ(status_if_lid_is_shared_by("gpu3 mlx5_0/1"), 1);
  EXPECT_EQ(status_if_lid_is_shared_by("gpu5 mlx5_0/1"), 0);
}

}  // namespace
}  // namespace ibwarden::audit::hidden_faults_test
