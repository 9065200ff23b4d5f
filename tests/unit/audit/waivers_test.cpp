#include "ibwarden/audit/waivers.hpp"

#include <gmock/gmock.h>

#include "ibwarden/audit/audit.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "support/builder.hpp"

namespace ibwarden::audit {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::fat_tree;
using testing::findings_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::places_of;

constexpr std::chrono::sys_days kLastDay = 2027y / 1 / 31;

std::vector<Waiver> waivers_in_file(const std::string& bytes) {
  std::vector<Rule> known(rules::kAuditRules.begin(), rules::kAuditRules.end());
  known.push_back(rules::scan_incomplete);
  auto input = os::TextInput::from_string("w.csv", bytes);
  return read_waivers(input, known);
}

std::vector<Waiver> waivers_in(const std::string& rows) {
  return waivers_in_file("rule,node,port,reason,expires\n" + rows);
}

std::string waiver_refusal(const std::string& rows) {
  return testing::error_of([&] { waivers_in(rows); });
}

Report waived(const testing::Builder& fabric, const std::string& rows,
              std::chrono::system_clock::time_point now = kLastDay + 23h) {
  Report report = audit(fabric.snapshot);
  apply_waivers(report, fabric.snapshot.fabric, waivers_in(rows), now);
  return report;
}

TEST(Waivers, EitherEndByAnyOfItsNamesHidesTheFaultButStaysVisible) {
  auto tree = fat_tree(4).slow("leaf001/1", "1xEDR");
  const std::string guid = to_string(tree.node("leaf001").guid);
  for (const std::string& row : std::vector<std::string>{
           "link.degraded,leaf001,1", "LINK,NODE00001,", "link.*,node0000?,*",
           ",node00001 mlx5_0,1", "link.degraded,,", "link,node00001\u00a0mlx5_0,",
           "*," + guid + ",Port 1", "*," + guid.substr(2) + ",1.0"}) {
    const Report report = waived(tree, row + ",on order,2027-01-31");
    EXPECT_EQ(report.exit_status(), 0) << row;
    ASSERT_EQ(findings_of(report, "waiver.applied").size(), 1U) << row;
    EXPECT_THAT(report.findings.back().message, HasSubstr("waived until 2027-01-31: on order"));
  }
}

TEST(Waivers, TakeHostListsAndEveryOtherSpellingOfAPort) {
  auto tree = fat_tree(8);
  for (const char* host : {"node00001", "node00002", "node00012"}) {
    tree.slow(fmt::format("{} mlx5_0/1", host), "1xEDR");
  }
  const auto left_by = [&](const std::string& node) {
    const Report report = waived(tree, "link,\"" + node + "\",,on order,2027-01-31");
    const auto rest = findings_of(report, "link.degraded");
    return rest.empty() ? 0 : rest[0].where.size() / 2;
  };
  EXPECT_EQ(left_by("node[00001-00012]"), 0U);
  EXPECT_EQ(left_by("node000[01-02]"), 1U);
  EXPECT_EQ(left_by("node00001,node00012"), 1U);
  EXPECT_EQ(left_by("node0000[12]"), 1U);  // there is no node000012, so it is a glob
  EXPECT_EQ(left_by("node00002:mlx5_0"), 2U);
  EXPECT_EQ(left_by("leaf001/2"), 2U);
}

TEST(Waivers, OtherPortsNodesAndRulesStay) {
  auto tree = fat_tree(8).slow("leaf001/5", "1xEDR").slow("leaf001/6", "1xEDR");
  const Report report = waived(tree,
                               "link.degraded,leaf001,5,a,2027-01-31\n"
                               "link.errors,leaf001,6,b,2027-01-31\n"
                               "link.degraded,leaf00,6,c,2027-01-31\n");
  const Finding rest = findings_of(report, "link.degraded").at(0);
  EXPECT_THAT(places_of(rest), ElementsAre("leaf001/6", "spine002/1"));
  EXPECT_THAT(rest.message, HasSubstr("(1 place waived)"));
  EXPECT_EQ(report.headlines.back(), "Waivers: 1 applied, 0 expired, 2 unused");
}

TEST(Waivers, AnExpiredOneHidesNothing) {
  const Report report = waived(fat_tree(4).slow("leaf001/1", "1xEDR"),
                               "link,leaf001,,late,2027-01-31", kLastDay + 24h);
  EXPECT_EQ(findings_of(report, "link.degraded").size(), 1U);
  EXPECT_THAT(findings_of(report, "waiver.expired").at(0).message,
              HasSubstr("expired after 2027-01-31, and the fault is still there: late"));
}

TEST(Waivers, WhatWasNotSeenCannotBeWaived) {
  auto tree = fat_tree(4);
  tree.snapshot.gaps = {{"PortInfo", "no reply", tree.ref("leaf001/0")}};
  const Report report = waived(tree, "scan.incomplete,,,a,2027-01-31\n*,leaf001,,b,2027-01-31");
  EXPECT_EQ(report.exit_status(), 3);
  EXPECT_EQ(findings_of(report, "scan.incomplete").size(), 1U);
  EXPECT_THAT(findings_of(report, "waiver.unused").at(0).message, HasSubstr("cannot be waived"));
}

TEST(Waivers, APlansLineGoesWithItsCableEvenIfTheNodeIsNotThere) {
  Report report;
  report.add(rules::link_went_down,
             {PortPlace{"gone1", {}, PortNumber{1}}, FilePlace{"plan", 2},
              PortPlace{"gone2", {}, PortNumber{1}}, FilePlace{"plan", 3}},
             "");
  apply_waivers(report, Fabric(), waivers_in("link,gone1,,a,2027-01-31"), kLastDay);
  EXPECT_THAT(places_of(report.findings.at(0)), ElementsAre("gone2/1", "plan:3"));
}

TEST(WaiverFiles, AsASpreadsheetSavesThemTheyReadTheSame) {
  Waiver clean = waivers_in("link.errors,leaf001,5,\"a, b\",2027-01-31").at(0);
  clean.where.line = 4;
  EXPECT_THAT(waivers_in_file("\xef\xbb\xbfKnown faults;;;;\r\n;;;;\r\n"
                              "Expiry Date;Reason;Port;Device;Rule\r\n"
                              "31.01.2027; a, b ;5,0;leaf001 ;Link.Errors\r\n;;;;\r\n"),
              ElementsAre(clean));
  EXPECT_THAT(waivers_in(""), IsEmpty());
}

TEST(WaiverFiles, DatesInAnyLocaleButNeverAGuess) {
  for (const char* date :
       {"2027/1/31", "2027-01-31T00:00:00Z", "2027-01-31 00:00", "1/31/2027", "31/01/2027",
        "31-Jan-27", "\"January 31, 2027\"", "1/31/2027 12:00 AM"}) {
    EXPECT_EQ(waivers_in(std::string("link,a,,b,") + date).at(0).last_day, kLastDay) << date;
  }
  EXPECT_EQ(waivers_in("link,a,,b,01.02.2027").at(0).last_day,
            std::chrono::sys_days(2027y / 2 / 1));
  EXPECT_THAT(waiver_refusal("link,a,,b,01/02/2027"), HasSubstr("2027-02-01 or 2027-01-02"));
  for (const char* date : {"2027-02-30", "never", "46418", "31/01/27", "2027-01", ":"}) {
    EXPECT_THAT(waiver_refusal(std::string("link,a,,b,") + date), HasSubstr("is not a date"))
        << date;
  }
}

TEST(WaiverFiles, EveryBadRowIsNamed) {
  EXPECT_THAT(
      waiver_refusal("link.degarded,a,1,b,2027-01-31\nlink,a,1-4,b,2027-01-31\n"
                     "link,a,1,,2027-01-31\nlink,a,1,b,\n,,,b,2027-01-31\nlink,,1,b,2027-01-31\n"
                     "link,2.4E+15,1,b,2027-01-31\n"),
      AllOf(HasSubstr("w.csv:2: there is no rule 'link.degarded'; did you mean 'link.degraded'?"),
            HasSubstr("w.csv:3: '1-4' is not a port"),
            HasSubstr("w.csv:4: the waiver has no reason"),
            HasSubstr("w.csv:5: the waiver has no expiry"), HasSubstr("w.csv:6: the waiver names"),
            HasSubstr("w.csv:7: the waiver has a port"), HasSubstr("w.csv:8: a spreadsheet")));
  std::string many;
  for (std::size_t i = 0; i <= kMostWaiverPatterns; ++i) many += "link,a*,,b,2027-01-31\n";
  EXPECT_THAT(waiver_refusal(many), HasSubstr("200 with wildcards"));
}

}  // namespace
}  // namespace ibwarden::audit
