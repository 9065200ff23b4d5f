#include <gmock/gmock.h>

#include <random>

#include "ibwarden/qos/import.hpp"
#include "ibwarden/qos/rules.hpp"
#include "policy_support.hpp"

namespace ibwarden::qos {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kNoHighTable = "fabric: {high_table: false}\n";
constexpr std::uint16_t kQuantum2 = 0xd2f2;

std::string drawn_classes(std::mt19937& dice, unsigned bulk, unsigned high) {
  std::vector<unsigned> parts(bulk, 1);
  for (unsigned given = bulk; given < 20; ++given) ++parts[dice() % bulk];
  const unsigned first_sl = dice() % 3;
  std::string text = "classes:\n";
  for (unsigned i = 0; i < bulk + high; ++i) {
    text += fmt::format("  - {{name: c{}, sl: {}, {}}}\n", i, first_sl + i,
                        i < bulk ? fmt::format("share: {}%", 5 * parts[i]) : "priority: high");
  }
  return text;
}

// The low table is full and serves just the lanes that SLs take, and the high one is idle.
void expect_safe(const Emitted& emitted, unsigned lanes, unsigned entries) {
  SCOPED_TRACE(fmt::format("{} lanes, {} entries", lanes, entries));
  const opensm::PortProgram held =
      opensm::program(opensm::parse_config(emitted.files).options,
                      {.link_vls = lanes, .high_capacity = entries, .low_capacity = entries});
  Lanes used;
  for (const VirtualLane lane : held.sl_to_vl.value()) used.set(number(lane));
  EXPECT_EQ(lanes_of(held.low.value()), used);
  EXPECT_EQ(std::ranges::count(*held.low, 0, &ArbitrationEntry::weight), 0);
  for (const ArbitrationEntry& entry : held.high.value()) {
    EXPECT_EQ(entry.weight, 0);
    EXPECT_TRUE(used.count() == lanes || !used[number(entry.lane)]);
  }
}

// The first leaf has an aggregation node in place of its second host.
testing::Builder tree_with_small_link(unsigned lanes, unsigned entries) {
  testing::Builder tree = testing::fat_tree(4);
  tree.node("node00002 mlx5_0").device_id = 0xcf09;
  for (const char* end : {"leaf001/2", "node00002 mlx5_0/1"}) {
    PortSettings& settings = tree.port(end).settings.value();
    settings.vl_capability = settings.operational_vls = lanes;
    settings.arbitration_high_capacity = settings.arbitration_low_capacity = entries;
  }
  return tree;
}

std::vector<Finding> firmware_findings(const Subject& subject, const Rule& rule) {
  return testing::findings_of(lint(subject), rule.name);
}

TEST(LowTable, AnyPolicyServesEveryLaneOfEveryPort) {
  std::mt19937 dice(16);
  for (unsigned bulk = 1; bulk <= 8; ++bulk) {
    for (unsigned high = 0; high <= 3 && bulk + high <= 8; ++high) {
      const std::string text = drawn_classes(dice, bulk, high) + kNoHighTable;
      SCOPED_TRACE(text);
      const Emitted emitted = emit(parse_policy("p", text), {"/out"});
      expect_safe(emitted, 2, 2);
      for (const unsigned lanes : {2U, 4U, 8U}) expect_safe(emitted, lanes, 8);
    }
  }
}

TEST(LowTable, HighPriorityHasEveryOtherEntryAndTheSharesHold) {
  const Arbiter arbiter = emit(four_classes(kNoHighTable), {"/out"}).compiled.arbiter;
  EXPECT_EQ(opensm::spelled(arbiter.low), "3:255,2:192,3:255,1:192,3:255,0:64,3:255,1:192");
  const Report report = predict(drafted(four_classes(kNoHighTable)));
  EXPECT_EQ(report.exit_status(), 0);
  const auto& rows = report.tables.at(0).rows;
  EXPECT_THAT(rows.at(0), ElementsAre("control", "3", "3", "low, often", "-", "61.4 to 61.5%",
                                      "61.4 to 61.5%", "100%", "983 ns", "983 ns"));
  EXPECT_THAT(rows.at(1), ElementsAre("gpu", "1", "1", "low", "60%", "60%", "23.1%", "100%",
                                      "983 ns", "3.6 us"));
}

TEST(LowTable, SharesThatNeedMoreEntriesTakeThemFromHighPriority) {
  const Policy policy = parse_policy("p", std::string(R"(classes:
  - {name: a, sl: 0, share: 55%}
  - {name: b, sl: 1, share: 35%}
  - {name: c, sl: 2, share: 10%}
  - {name: d, sl: 3, priority: high}
)") + kNoHighTable);
  const Subject subject = drafted(policy);
  EXPECT_EQ(lint(subject).exit_status(), 0);
  EXPECT_EQ(std::ranges::count(subject.emitted->compiled.arbiter.low, VirtualLane{3},
                               &ArbitrationEntry::lane),
            2);
  EXPECT_THAT(lint(subject).findings,
              ::testing::Contains(
                  ::testing::Field(&Finding::message, HasSubstr("only 2 of the low table's 8"))));
  EXPECT_THAT(
      lint(drafted(four_classes(kNoHighTable))).findings,
      Not(::testing::Contains(::testing::Field(&Finding::rule, rules::qos_few_turns.name))));
}

TEST(LowTable, AWaitLongerThanTheLatencyBoundIsAWarningIfTheRateIsKnown) {
  const auto severity = [](const char* bound, const char* more) -> std::optional<Severity> {
    const Policy policy = parse_policy("p", fmt::format(R"(classes:
  - {{name: a, sl: 0, share: 100%}}
  - {{name: b, sl: 1, priority: high, max_latency: {}}}
{}{})",
                                                        bound, kNoHighTable, more));
    for (const Finding& finding : lint(drafted(policy)).findings) {
      if (finding.rule == rules::qos_wait_too_long.name) return finding.severity;
    }
    return std::nullopt;
  };
  // One packet of 4,096 bytes takes 328 ns at 100 Gb/s.
  EXPECT_EQ(severity("300ns", "credits: {link_rate: 100Gbit}\n"), Severity::warning);
  EXPECT_EQ(severity("300ns", ""), Severity::info);
  EXPECT_EQ(severity("2us", "credits: {link_rate: 100Gbit}\n"), std::nullopt);
}

TEST(LowTable, TheLargestTableIsFilledAndTheSmallerOnesAreNoWarning) {
  testing::Builder tree = testing::fat_tree(4);
  PortSettings& large = tree.port("leaf001/3").settings.value();
  large.arbitration_high_capacity = large.arbitration_low_capacity = 32;
  const Subject subject = drafted(four_classes(kNoHighTable), {.snapshot = &tree.snapshot});
  expect_safe(*subject.emitted, 8, 32);
  expect_safe(*subject.emitted, 8, 8);
  EXPECT_EQ(lint(subject).exit_status(), 0);
}

TEST(LowTable, OnlyALinkToAnAggregationNodeMayBeTooSmallToPartTheClasses) {
  for (const unsigned size : {2U, 4U}) {
    testing::Builder tree = tree_with_small_link(size, size);
    const Subject subject = drafted(four_classes(kNoHighTable), {.snapshot = &tree.snapshot});
    expect_safe(*subject.emitted, size, size);
    EXPECT_EQ(lint(subject).exit_status(), 0);
    EXPECT_EQ(predict(subject).tables.at(1).title, "On ports of links to aggregation nodes (2)");
  }
  const auto refusal = [](const testing::Builder& tree) {
    return testing::error_of(
        [&] { emit(four_classes(kNoHighTable), {.folder = "/out", .snapshot = &tree.snapshot}); });
  };
  testing::Builder host = tree_with_small_link(2, 2);
  host.node("node00002 mlx5_0").device_id = 0x1021;
  EXPECT_THAT(refusal(host), HasSubstr("only 2 data lanes"));
  EXPECT_THAT(refusal(tree_with_small_link(4, 2)), HasSubstr("each class needs an entry"));
}

TEST(LowTable, HighPriorityNeedsAnEntryOfTheLowTable) {
  const Policy policy = four_classes("fabric: {high_table: false, arbitration_entries: 3}");
  EXPECT_THAT(testing::error_of([&] { emit(policy, {"/out"}); }),
              HasSubstr("each class needs an entry"));
}

TEST(LowTable, ARawHighTableContradictsIt) {
  const std::string raw = std::string(kNoHighTable) + "tables: {all: {vlarb_high: '3:64'}}";
  EXPECT_THAT(testing::error_of([&] { four_classes(raw); }), HasSubstr("'high_table' is false"));
}

TEST(LowTable, ImportKeepsToIt) {
  const auto imported = [](const std::string& more) {
    return import_policy(opensm::parse_config(emit(four_classes(more), {"/out"}).files)).policy;
  };
  EXPECT_FALSE(parse_policy("p", imported(kNoHighTable)).fabric.high_table);
  EXPECT_THAT(imported(""), Not(HasSubstr("high_table")));
}

TEST(SwitchFirmware, TheHighLimitIsAWarningOnlyWhereItIsReliedOnAndListed) {
  testing::Builder tree = testing::fat_tree(4);
  const auto warnings = [&](const Policy& policy) {
    return firmware_findings(drafted(policy, {.snapshot = &tree.snapshot}),
                             rules::qos_high_limit_unreliable);
  };
  EXPECT_THAT(warnings(four_classes()), IsEmpty());

  tree.node("leaf002").device_id = 0xcf08;
  tree.node("spine001").device_id = kQuantum2;
  const std::vector<Finding> found = warnings(four_classes());
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].severity, Severity::warning);
  EXPECT_THAT(testing::places_of(found[0]), ElementsAre("p.yaml:2:5", "leaf002", "spine001"));
  EXPECT_THAT(warnings(four_classes(kNoHighTable)), IsEmpty());
  EXPECT_THAT(warnings(parse_policy("p", "classes: [{name: a, sl: 0}, {name: b, sl: 1}]")),
              IsEmpty());
}

TEST(SwitchFirmware, ASitesOwnTablesAreJudgedTooAndStockOnesOnlyNoted) {
  testing::Builder tree = testing::fat_tree(4);
  tree.node("leaf001").device_id = kQuantum2;
  const auto severity = [&](const std::string& options) {
    const Subject subject =
        subject_of(opensm::parse_config(site_files(options)), {}, &tree.snapshot);
    return firmware_findings(subject, rules::qos_high_limit_unreliable).at(0).severity;
  };
  EXPECT_EQ(severity("qos TRUE\n"), Severity::info);
  EXPECT_EQ(severity("qos TRUE\nqos_swe_vlarb_high 1:64\n"), Severity::warning);
}

TEST(SwitchFirmware, PaddingWithZerosIsNoted) {
  testing::Builder tree = testing::fat_tree(4);
  tree.node("leaf001").device_id = kQuantum2;
  const auto notes = [&](const std::string& more) {
    return firmware_findings(drafted(four_classes(more), {.snapshot = &tree.snapshot}),
                             rules::qos_zero_weight)
        .size();
  };
  EXPECT_EQ(notes(""), 1U);
  EXPECT_EQ(notes(kNoHighTable), 0U);
}

}  // namespace
}  // namespace ibwarden::qos
