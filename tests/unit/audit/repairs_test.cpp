#include <gmock/gmock.h>

#include "ibwarden/audit/baseline.hpp"
#include "ibwarden/audit/cable_sheet.hpp"
#include "ibwarden/audit/review.hpp"
#include "ibwarden/text/strings.hpp"
#include "support/clos.hpp"
#include "two_readings.hpp"

// What is fixed since a baseline, and the sheet of cables.
namespace ibwarden::audit {
namespace {

using testing::Builder;
using ::testing::Contains;
using ::testing::ElementsAre;
using testing::fat_tree;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

Report since(const Builder& before, const Builder& now, Review asked = {}) {
  asked.compare = true;
  return review(now.snapshot, {.baseline = &before.snapshot}, asked);
}

// Such as "fixed leaf001/1", for each of a rule's faults.
std::vector<std::string> changes_of(const Report& report, const std::string& rule) {
  std::vector<std::string> changes;
  const auto add = [&](const Finding& finding, const std::string& change) {
    for (const Place& place : finding.where) {
      const auto& end = std::get<PortPlace>(place);
      if (end.far_end) continue;
      const std::string own = end.is_new == true ? "new" : "still";
      changes.push_back(fmt::format("{} {}", change.empty() ? own : change,
                                    testing::places_of({.where = {place}}).front()));
    }
  };
  for (const Finding& finding : report.findings) {
    if (finding.rule == rule) add(finding, "");
    const bool doubts = finding.rule == "baseline.unconfirmed";
    if (doubts && finding.message.find(rule) != std::string::npos) add(finding, "unconfirmed");
  }
  for (const Finding& finding : report.fixed.value()) {
    if (finding.rule == rule) add(finding, "fixed");
  }
  return changes;
}

TEST(Repairs, OneFindingIsComparedPlaceByPlace) {
  Builder before = fat_tree(4);
  Builder now = fat_tree(4);
  before.slow("leaf001/1", "1xEDR").slow("leaf002/1", "1xEDR");
  now.slow("leaf002/1", "1xEDR").slow("leaf003/1", "1xEDR");
  const Report report = since(before, now);
  EXPECT_THAT(changes_of(report, "link.degraded"),
              ElementsAre("new leaf003/1", "still leaf002/1", "fixed leaf001/1"));
  EXPECT_EQ(report.findings.at(0).is_new, true);
  EXPECT_THAT(report.headlines, Contains("Since the baseline: 1 fault fixed, 1 still bad, 1 new"));
  EXPECT_EQ(since(now, now).findings.at(0).is_new, false);
  EXPECT_EQ(since(before, fat_tree(4)).exit_status(), 0);
}

TEST(Repairs, ACableThatIsGoneOrUnreadOrNoBetterIsNotFixed) {
  const auto outcome = [](auto change) {
    Builder before = fat_tree(4).slow("leaf001/3", "4xFDR");
    Builder now = fat_tree(4);
    change(now);
    return changes_of(since(before, now), "link.degraded");
  };
  const auto unconfirmed = ElementsAre(StartsWith("unconfirmed"));
  EXPECT_THAT(outcome([](Builder&) {}), ElementsAre(StartsWith("fixed")));
  EXPECT_THAT(outcome([](Builder& now) { now.cut("leaf001/3"); }), unconfirmed);
  EXPECT_THAT(outcome([](Builder& now) { now.port("leaf001/3").state = PortState::init; }),
              unconfirmed);
  EXPECT_THAT(outcome([](Builder& now) {
                now.snapshot.gaps.push_back({"PortInfo", "no reply", now.ref("leaf001/3")});
              }),
              unconfirmed);
  EXPECT_THAT(outcome([](Builder& now) {
                now.cut("leaf001/3").cut("leaf002/3").cable("leaf002/3", "spine001/1");
              }),
              unconfirmed);
  EXPECT_THAT(
      outcome([](Builder& now) {
        for (const Link& link : now.snapshot.fabric.links()) {
          now.limit(fmt::format("{}/{}", now.snapshot.fabric.node(link.a.node).name(), link.a.port),
                    "4xFDR");
        }
      }),
      Contains(StartsWith("unconfirmed")));
}

TEST(Repairs, UnpluggingAFaultyCableIsNoPass) {
  Builder now = fat_tree(4);
  now.cut("leaf002/1");
  const Report report = since(fat_tree(4).slow("leaf002/1", "1xEDR"), now);
  EXPECT_EQ(testing::findings_of(report, "baseline.unconfirmed").at(0).severity, Severity::warning);
}

TEST(Repairs, ANodeThatHasVanishedIsNotFixedButOneThatWasReplacedIs) {
  Builder before = testing::clos({.leaves = 3, .hosts = 2});
  before.slow("leaf3/1", "1xEDR");
  EXPECT_THAT(changes_of(since(before, testing::clos({.leaves = 2, .hosts = 2})), "link.degraded"),
              ElementsAre("unconfirmed leaf3/1"));
  before.node("gpu5 mlx5_0").guid = Guid{0xdead};
  Fabric reindexed;
  for (const Node& node : before.snapshot.fabric.nodes()) reindexed.add(node);
  before.snapshot.fabric = reindexed;
  EXPECT_THAT(changes_of(since(before, testing::clos({.leaves = 3, .hosts = 2})), "link.degraded"),
              ElementsAre("fixed leaf3/1"));
}

TEST(Repairs, ErrorsAreFixedOnlyIfTheCountersWereReadAndHaveStopped) {
  TwoReadings read(fat_tree(4));
  read.count("leaf001/1", Counter::symbol_errors, 500, 500)
      .count("leaf001/2", Counter::symbol_errors, 500, 900)
      .count("leaf002/1", Counter::symbol_errors, 500, 501)
      .count("leaf002/2", Counter::symbol_errors, UINT16_MAX, UINT16_MAX)
      .count("leaf003/1", Counter::symbol_errors, 500, 500)
      .count("leaf003/2", Counter::symbol_errors, 500, 0);
  read.now.snapshot.counters->erase(read.now.ref("leaf003/1"));
  read.before.snapshot.counters->at(read.now.ref("leaf004/1"))
      .set(Counter::fec_uncorrectable_blocks, 500);
  // Ten seconds without errors show no repair.
  EXPECT_THAT(changes_of(since(read.before, read.now), "link.errors"),
              Contains("unconfirmed leaf001/1"));
  read.now.snapshot.origin.counters_at_ms += 600'000;
  EXPECT_THAT(changes_of(since(read.before, read.now), "link.errors"),
              UnorderedElementsAre("fixed leaf001/1", "still leaf001/2", "unconfirmed leaf002/1",
                                   "unconfirmed leaf002/2", "unconfirmed leaf003/1",
                                   "fixed leaf003/2", "unconfirmed leaf004/1"));
  read.now.snapshot.counters.reset();
  EXPECT_THAT(since(read.before, read.now).fixed.value(), IsEmpty());
}

TEST(Repairs, AMissingCableIsFixedByItsReturnAndNotByTheLossOfItsLikes) {
  const Builder whole = testing::clos({.leaves = 4, .spines = 2, .hosts = 1, .rails = 2});
  Builder before = whole;
  before.cut("leaf1/2").cut("leaf2/1");
  EXPECT_THAT(changes_of(since(before, whole), "topology.uneven-uplinks"),
              ElementsAre("fixed leaf1/2"));
  EXPECT_THAT(changes_of(since(before, whole), "topology.missing-adapter"),
              ElementsAre("fixed gpu1"));
  Builder worse = before;
  worse.cut("leaf2/2").cut("leaf3/2").cut("leaf4/2").cut("leaf4/1");
  EXPECT_THAT(since(before, worse).fixed.value(), IsEmpty());
}

TEST(Repairs, NeitherAWaiverNorAnotherJobsListFixesAFault) {
  Builder before = fat_tree(4);
  before.slow("leaf001/1", "1xEDR").slow("leaf002/1", "1xEDR");
  const Waiver waiver{
      .node = "leaf001", .reason = "known", .last_day = std::chrono::sys_days::max()};
  EXPECT_THAT(changes_of(since(before, before, {.waivers = {waiver}}), "link.degraded"),
              ElementsAre("still leaf002/1"));
  const Review job{.job = JobLists{"node0000[1-2]"}};
  EXPECT_THAT(changes_of(since(before, before, job), "link.degraded"),
              ElementsAre("still leaf001/1"));
  EXPECT_THAT(changes_of(since(before, fat_tree(4), job), "link.degraded"),
              ElementsAre("fixed leaf001/1"));
}

TEST(Repairs, ASampleStaysIncompleteAtAPortThatOnlyItsFirstReadingMissed) {
  Builder first = fat_tree(4);
  Builder second = fat_tree(4);
  first.snapshot.gaps = {{"the counters", "no reply", first.ref("leaf001/1")},
                         {"the counters", "no reply", first.ref("leaf004/1")}};
  second.snapshot.gaps = {first.snapshot.gaps.back()};
  add_gaps_of_first_reading(first.snapshot, second.snapshot);
  ASSERT_EQ(second.snapshot.gaps.size(), 2U);
  EXPECT_EQ(second.snapshot.gaps.back().port, second.ref("leaf001/1"));
}

struct PrintedSheet {
  std::vector<std::string> rows;  // without the headings
  std::vector<std::string> remarks;
};

PrintedSheet sheet_of(const Report& report, const Builder& now, const Builder* before = nullptr) {
  PrintedSheet sheet;
  const std::string csv = os::write_to_string([&](os::Output& out) {
    sheet.remarks =
        write_cable_sheet(out, report, now.snapshot, before ? &before->snapshot : nullptr);
  });
  const auto lines = text::split(text::trim(csv), '\n');
  sheet.rows.assign(lines.begin() + 1, lines.end());
  return sheet;
}

TEST(CableSheet, HasOneRowToACableFromTheLowerSwitchInWalkingOrder) {
  TwoReadings read(testing::clos({.leaves = 10, .spines = 10, .hosts = 1}));
  read.now.slow("leaf10/1", "1xEDR").slow("leaf9/10", "1xEDR").slow("leaf9/2", "1xEDR");
  read.count("gpu10 mlx5_0/1", Counter::symbol_errors, 0, 500);
  read.now.snapshot.cables[read.now.ref("leaf9/2")].serial_number = "MT2301";
  const PrintedSheet sheet = sheet_of(read.report(), read.now);
  EXPECT_THAT(sheet.rows,
              ElementsAre(StartsWith("leaf9,2,,spine1,9,,"), StartsWith("leaf9,10,,spine9,9,,"),
                          StartsWith("leaf10,1,,gpu10 mlx5_0,1,,")));
  EXPECT_THAT(sheet.rows.at(0), HasSubstr(",MT2301,,warning,link.degraded,"));
  EXPECT_THAT(sheet.rows.at(2), HasSubstr(",link.errors link.degraded,"));
}

TEST(CableSheet, GivesCageAndHalfOnlyForAQuantum2WithUnsplitPorts) {
  const auto row_at = [](std::uint16_t device, unsigned ports, const std::string& port) {
    Builder fabric;
    fabric.add_switch("sw", ports).add_adapter("gpu1 mlx5_0").cable("sw/" + port, "gpu1 mlx5_0/1");
    fabric.slow("sw/" + port, "1xEDR").node("sw").device_id = device;
    fabric.node("sw").description = "MF0;rack4:MQM9700/U1";
    return sheet_of(audit(fabric.snapshot), fabric).rows.at(0);
  };
  EXPECT_THAT(row_at(54002, 65, "1"), StartsWith("rack4,1,cage 1/1/1,"));
  EXPECT_THAT(row_at(54002, 65, "34"), StartsWith("rack4,34,cage 1/17/2,"));
  EXPECT_THAT(row_at(54002, 65, "64"), StartsWith("rack4,64,cage 1/32/2,"));
  EXPECT_THAT(row_at(54002, 129, "34"), StartsWith("rack4,34,,"));
  EXPECT_THAT(row_at(54000, 65, "34"), StartsWith("rack4,34,,"));
}

TEST(CableSheet, ACableThatWentDownIsOneRowWithTheBaselinesSerialNumber) {
  Builder before = testing::clos({.leaves = 4, .spines = 2, .hosts = 2, .rails = 2});
  Builder now = before;
  before.snapshot.cables[before.ref("leaf1/3")].serial_number = "MT2301";
  before.slow("leaf1/1", "1xEDR");
  now.cut("leaf1/3").cut("leaf2/2");
  const PrintedSheet sheet = sheet_of(since(before, now), now, &before);
  EXPECT_THAT(sheet.rows, ElementsAre(StartsWith("new,leaf1,3,,spine1,1,,"),
                                      StartsWith("new,leaf2,2,,gpu2 mlx5_1,1,,"),
                                      StartsWith("fixed,leaf1,1,,gpu1 mlx5_0,1,,")));
  EXPECT_THAT(sheet.rows.at(0), HasSubstr(",MT2301,"));
}

TEST(CableSheet, CellsStayTextInASpreadsheet) {
  Builder fabric = fat_tree(4);
  fabric.slow("leaf001/1", "1xEDR").snapshot.cables[fabric.ref("leaf001/1")].serial_number =
      "0012E5";
  fabric.node("node00001 mlx5_0").description = "=1+1\n\x1b";
  const PrintedSheet sheet = sheet_of(audit(fabric.snapshot), fabric);
  ASSERT_THAT(sheet.rows, ElementsAre(StartsWith("leaf001,1,,'=1+1\\x0a\\x1b,1,")));
  EXPECT_THAT(sheet.rows.front(), HasSubstr(",'0012E5,"));
}

TEST(CableSheet, WhatHasNoRowIsHandedBack) {
  Builder fabric = fat_tree(4);
  fabric.snapshot.managers.emplace();
  EXPECT_THAT(sheet_of(audit(fabric.snapshot), fabric).remarks,
              Contains(HasSubstr("error sm.none")));
  fabric.snapshot.gaps.push_back({"NodeDescription", "no reply", fabric.ref("leaf001/0")});
  const PrintedSheet sheet = sheet_of(audit(fabric.snapshot), fabric);
  EXPECT_THAT(sheet.rows, IsEmpty());
  EXPECT_THAT(sheet.remarks, Contains(HasSubstr("the audit is incomplete")));
  EXPECT_THAT(
      sheet.remarks,
      Contains(HasSubstr("could not read NodeDescription: no reply, for example at leaf001")));
  EXPECT_THAT(sheet.remarks, Contains(StartsWith("not checked: error counters")));
}

}  // namespace
}  // namespace ibwarden::audit
