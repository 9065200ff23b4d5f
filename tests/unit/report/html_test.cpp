#include <cmath>
#include <random>
#include <utility>

#include "html/scale.hpp"
#include "page_support.hpp"
#include "support/random_fabric.hpp"

namespace ibwarden::report {
namespace {

TEST(Page, LooksGoodExactlyWhenTheExitStatusIs0) {
  using Maybe = std::optional<Verdict>;
  for (const Maybe verdict :
       {Maybe(), Maybe(Verdict::pass), Maybe(Verdict::fail), Maybe(Verdict::inconclusive)}) {
    for (const int kind : {0, 1, 2, 3}) {
      Report report{.complete = kind < 2, .verdict = verdict};
      if (kind % 2 == 1) report.add(kSlow, {}, "");
      const std::string page = as_page(report);
      const std::string title = between(page, "<title>", " &middot;");
      EXPECT_EQ(between(page, "class=\"outcome ", "\"") == "good", report.exit_status() == 0);
      EXPECT_EQ(title.starts_with("Pass") || title.starts_with("No "), report.exit_status() == 0);
    }
  }
}

TEST(Page, EveryTextOfAReportIsEscaped) {
  const std::string bad = "<evil a=\"\xff\">";
  const Quantile median{0.5, FractionalSeconds(1)};
  auto tree = testing::fat_tree(4);
  tree.node("leaf001").description = bad;
  const Report report{
      .headlines = {bad},
      .tables = {{bad, {bad}, {{bad}}}},
      .findings = {{bad,
                    Severity::error,
                    bad,
                    bad,
                    {FilePlace{bad}, place_of(tree.snapshot.fabric, tree.ref(bad + "/1"), bad)}}},
      .fixed = {{{bad, Severity::error, bad, bad, {PortPlace{bad}}}}},
      .not_checked = {{bad, bad}},
      .title = bad,
      .charts = {ShareChart{bad, bad, bad, bad, {{bad, 0, 1, 0.5, true, bad}}},
                 DistributionChart{bad, bad, {{bad, {median}, {median}, true, bad}}},
                 SeriesChart{bad, bad, {bad}, {bad}, {{bad, {{1, 1}}}}}},
      .timeline = Timeline{bad, {{bad, std::nullopt, bad}}}};
  const std::vector<Rule> rules = {{bad, Severity::error, bad, bad}};
  const std::vector<RecentChange> changes = {{1, bad, bad, {PortPlace{bad}}}};
  const std::vector<KnownCable> cables = {
      {{{{bad, Guid{7}, PortNumber{1}, true}, {bad + " mlx5_0", Guid{8}, PortNumber{1}}}}, bad}};
  const std::string page = as_page(report, {.snapshot = &tree.snapshot,
                                            .known_cables = cables,
                                            .made_by = bad,
                                            .notice = bad,
                                            .live = LivePage{bad, bad, {}, changes},
                                            .rules = rules});
  EXPECT_THAT(page, AllOf(Not(HasSubstr("<evil")), HasSubstr("&lt;evil a=&quot;\\xff&quot;&gt;")));
  EXPECT_TRUE(text::is_utf8(page));
  EXPECT_EQ(data_of(page).at("notes").as_array().at(0).as_string(), "<evil a=\"\\xff\">");
}

TEST(Page, SaysWhatItCutsAndStillMarksIt) {
  const auto tree = testing::fat_tree(4);
  Report report;
  for (int i = 0; i < 1000; ++i) {
    report.add(kSlow, {place_of(tree.snapshot.fabric, tree.ref("leaf001/1"))}, "");
  }
  for (std::size_t line = 1; line <= 300; ++line) {
    report.findings[0].where.emplace_back(FilePlace{"f", line});
  }
  const std::string page = as_page(report, {.snapshot = &tree.snapshot});
  EXPECT_THAT(page, AllOf(HasSubstr("and 700 more;"), HasSubstr("and 96 more;")));
  EXPECT_EQ(data_of(page).at("marks").as_array().size(), 1000);
  EXPECT_THAT(as_page(report, {.every_place = true}),
              AllOf(HasSubstr("x998\""), HasSubstr("f:300<"), Not(HasSubstr("more;"))));
}

TEST(Page, ALateMomentIsMarkedInWords) {
  const Timeline timeline{"Failover",
                          {{"master again", FractionalSeconds(15), "", true}, {"restored"}},
                          FractionalSeconds(10)};
  EXPECT_THAT(between(as_page({.timeline = timeline}), "<figure", "</figure>"),
              AllOf(HasSubstr("&#x2715; 15 s</b> <span>over the budget"), HasSubstr("<b>never</b>"),
                    HasSubstr("class=\"limit\" x1=\"66.67%\"")));
}

TEST(Page, FiguresThatAreNotNumbersAreNotDrawn) {
  const SeriesChart chart{.x = {.unit = AxisUnit::bytes, .logarithmic = true},
                          .series = {{"", {{0, 1}, {2, NAN}, {4, INFINITY}, {8, 0}}}, {}}};
  const std::string figure = between(as_page({.charts = {chart}}), "<figure", "</figure>");
  EXPECT_THAT(figure, AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf")), HasSubstr("0 at 8 B")));
}

TEST(Scale, HoldsItsValuesBetweenAFewTicks) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> exponent(-9, 12);
  for (int i = 0; i < 2000; ++i) {
    const double least = std::pow(10, exponent(random));
    const double most = i % 5 == 0 ? least : least * std::pow(10, (exponent(random) + 9) / 3);
    const Scale scale({"", static_cast<AxisUnit>(i / 2 % 4), i % 2 == 0}, {least, most});
    EXPECT_THAT(scale.ticks().size(), AllOf(::testing::Ge(2), ::testing::Le(7)));
    EXPECT_GE(scale.ticks().back(), most * (1 - 1e-9));
    EXPECT_EQ(scale.percent(least) < scale.percent(most), least < most);
  }
}

TEST(Map, APodsSpinesAreAboveItsLeavesAndNamesCountUp) {
  testing::Builder tree;
  tree.add_switch("core", 8);
  unsigned core_port = 0;
  for (const auto& [spine, leaf] : {std::pair(1, 9), {3, 1}}) {
    for (const int i : {0, 1}) {
      tree.add_switch(fmt::format("s{}", spine + i), 8).add_switch(fmt::format("l{}", leaf + i), 8);
      tree.cable(fmt::format("s{}/8", spine + i), fmt::format("core/{}", ++core_port));
      tree.add_adapter(fmt::format("h{}", leaf + i));
      tree.cable(fmt::format("h{}/1", leaf + i), fmt::format("l{}/8", leaf + i));
    }
    for (const int i : {0, 1, 2, 3}) {
      tree.cable(fmt::format("s{}/{}", spine + i / 2, 1 + i % 2),
                 fmt::format("l{}/{}", leaf + i % 2, 1 + i / 2));
    }
  }
  EXPECT_THAT(map_of(tree.snapshot.fabric),
              ElementsAre("core", "s3 s4 | s1 s2", "l1 l2 | l9 l10", ""));
}

TEST(Map, AHostWithAFindingComesOutOfItsLeafAndMarksIt) {
  auto tree = testing::fat_tree(4);
  tree.add_adapter("alone");
  Report report;
  report.add(kBroken, {place_of(tree.snapshot.fabric, tree.id("node00003 mlx5_0"))}, "");
  report.add(kBroken, {PortPlace{"only in the plan", Guid{7}, PortNumber{1}}}, "");
  EXPECT_THAT(map_of(tree.snapshot.fabric, report),
              ElementsAre("spine001 spine002", "leaf001 leaf002! leaf003 leaf004",
                          "alone node00003 mlx5_0!"));
}

TEST(Map, TellsApartNodesOfOneGuidOrOfOneName) {
  Fabric fabric;
  const auto add = [&](std::uint64_t guid, const char* name) {
    return fabric.add({.type = NodeType::switch_, .guid = Guid{guid}, .description = name});
  };
  add(1, "first");
  const NodeId clone = add(1, "second");
  add(2, "same");
  add(3, "same");
  Report report;
  report.add(kBroken, {place_of(fabric, clone)}, "");
  EXPECT_THAT(map_of(fabric, report),
              ElementsAre("first 0x0000000000000002 0x0000000000000003 second!"));
  EXPECT_EQ(Atlas(fabric, {}).key_of(clone), "0x0000000000000001~b61f1169");
}

TEST(Map, AnyFabricHasOneBoxForEachSwitchAndDataForEachNode) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Snapshot snapshot = testing::random_fabric(seed).snapshot;
    std::vector<NodeId> boxed;
    for (const MapRow& row : lay_out(Atlas(snapshot.fabric, {}))) {
      for (const Group& group : row.groups) {
        for (const Box& box : group) boxed.push_back(box.node);
      }
    }
    for (const NodeId id : snapshot.fabric.ids()) {
      if (snapshot.fabric.node(id).is_switch()) {
        EXPECT_EQ(std::ranges::count(boxed, id), 1);
      }
    }
    EXPECT_EQ(data_of(as_page({}, {.snapshot = &snapshot})).at("nodes").as_array().size(),
              snapshot.fabric.nodes().size());
  }
}

using State = PortOutcome::State;

// A fabric, and a report in which every cabled port has passed.
struct Tested {
  explicit Tested(testing::Builder built) : tree(std::move(built)) {
    for (const Link& link : tree.snapshot.fabric.links()) {
      for (const PortRef end : {link.a, link.b}) {
        report.port_outcomes.push_back(
            {tree.snapshot.fabric.node(end.node).guid, end.port, State::pass});
      }
    }
  }

  // Without a state, the port is not tested.
  void set(std::string_view end, std::optional<State> state) {
    const PortRef ref = tree.ref(end);
    const Guid guid = tree.snapshot.fabric.node(ref.node).guid;
    std::erase_if(report.port_outcomes, [&](const PortOutcome& each) {
      return each.node == guid && each.port == ref.port;
    });
    if (state) report.port_outcomes.push_back({guid, ref.port, *state});
  }

  std::string page() const { return as_page(report, {.snapshot = &tree.snapshot}); }
  std::string legend() const { return between(page(), "id=\"verdicts\"", "map-hint"); }
  std::string box(const std::string& name) const {
    return between(between(page(), "title=\"" + name, "</a>"), "data-verdict=\"", "\"");
  }

  testing::Builder tree;
  Report report;
};

TEST(Verdicts, ABoxShowsTheWorstOfItsPorts) {
  Tested tested(testing::fat_tree(8));
  EXPECT_EQ(tested.box("leaf001"), "pass");
  tested.set("leaf001/8", std::nullopt);
  EXPECT_EQ(tested.box("leaf001"), "partial");
  unsigned port = 0;
  for (const State state : {State::planned, State::unprovable, State::inconclusive, State::fail}) {
    tested.set(fmt::format("leaf001/{}", ++port), state);
    EXPECT_EQ(tested.box("leaf001"), to_string(state));
  }
  EXPECT_EQ(tested.box("spine004"), "pass");
  tested.report.port_outcomes.resize(1);
  EXPECT_EQ(tested.box("leaf008"), "untested");
}

TEST(Verdicts, ASwitchStandsForTheAdaptersPortsThatNoOtherSwitchHas) {
  testing::Builder tree;
  tree.add_switch("left", 2).add_switch("right", 2).add_adapter("host", 3);
  Tested tested(tree.cable("host/1", "left/1").cable("host/2", "right/1"));
  tested.set("host/2", State::unprovable);
  EXPECT_EQ(tested.box("left"), "pass");
  EXPECT_EQ(tested.box("right"), "unprovable");
  tested.set("host/3", State::planned);
  EXPECT_EQ(tested.box("left"), "planned");
}

TEST(Verdicts, EmptyPortsAndSharpEnginesNeedNoTestButALinkToAnUnseenNodeDoes) {
  testing::Builder tree;
  const std::string engine = "Mellanox Technologies Aggregation Node";
  tree.add_switch("leaf", 3).add_switch("bare", 2).add_adapter("host").add_adapter(engine);
  Tested tested(tree.cable("host/1", "leaf/1").cable(engine + "/1", "leaf/3"));
  tested.set("leaf/3", std::nullopt);
  tested.set(engine + "/1", std::nullopt);
  EXPECT_EQ(tested.box("leaf"), "pass");
  EXPECT_EQ(tested.box("bare"), "untested");
  tested.tree.port("leaf/2").state = PortState::active;
  EXPECT_EQ(tested.box("leaf"), "partial");
}

TEST(Verdicts, AHostComesOutOfItsLeafIfEitherEndOfItsCableIsSuspect) {
  Tested tested(testing::fat_tree(4));
  tested.set("node00001 mlx5_0/1", State::inconclusive);
  tested.set("leaf002/1", State::fail);
  tested.set("node00005 mlx5_0/1", State::unprovable);
  EXPECT_EQ(map_of(tested.tree.snapshot.fabric, tested.report).back(),
            "node00001 mlx5_0 node00003 mlx5_0");
}

TEST(Verdicts, TheLegendCountsEachPortOnceByItsWorstOutcome) {
  Tested tested(testing::fat_tree(4));
  tested.set("leaf001/1", std::nullopt);
  tested.set("leaf001/2", State::fail);
  tested.report.port_outcomes.push_back(
      {tested.tree.node("leaf001").guid, PortNumber{2}, State::pass});
  EXPECT_THAT(tested.legend(), AllOf(HasSubstr(" 1 fail<"), HasSubstr(" 1 not tested<"),
                                     HasSubstr(" 30 pass<"), Not(HasSubstr("no place"))));
  const text::Json data = data_of(tested.page());
  EXPECT_EQ(data.at("verdicts").as_array().at(number(tested.tree.id("leaf001"))).as_string(),
            "-2600");
}

TEST(Verdicts, AnOutcomeThatNamesNoOnePortIsCountedButNotDrawn) {
  Fabric fabric;
  for (const unsigned guid : {1, 1, 2}) {
    fabric.grow(fabric.add({.type = NodeType::switch_, .guid = Guid{guid}}), 1);
  }
  const Snapshot snapshot{.fabric = fabric};
  const Report report{.port_outcomes = {{Guid{1}, PortNumber{1}, State::pass},
                                        {Guid{2}, PortNumber{0}, State::pass},
                                        {Guid{2}, PortNumber{9}, State::fail},
                                        {Guid{7}, PortNumber{1}, State::fail}}};
  const std::string page = as_page(report, {.snapshot = &snapshot});
  EXPECT_THAT(page, AllOf(HasSubstr(" 2 fail<"), HasSubstr("no place for 4 verdicts")));
  EXPECT_THAT(between(page, "id=\"map\"", "id=\"verdicts\""), Not(HasSubstr("\"pass\"")));
}

TEST(Verdicts, LeaveAFindingsMarkAndKeepANameText) {
  Tested tested(testing::fat_tree(4));
  tested.report.add(kSlow, {place_of(tested.tree.snapshot.fabric, tested.tree.id("leaf001"))}, "");
  tested.tree.node("leaf001").description = "\"><evil>";
  EXPECT_THAT(between(tested.page(), "class=\"box warning\"", "</a>"),
              AllOf(HasSubstr("warning; ports: 6 pass\""), HasSubstr("</b><i>\u2713</i>"),
                    Not(HasSubstr("<evil"))));
}

TEST(Verdicts, CostAFewBytesAPortAndOtherPagesNothing) {
  Tested tested(testing::fat_tree(64));
  const std::string with = tested.page();
  const std::size_t ports = std::exchange(tested.report.port_outcomes, {}).size();
  EXPECT_LT(with.size() - tested.page().size(), 5 * ports);
  EXPECT_EQ(tested.page().find("verdict"), std::string::npos);
}

}  // namespace
}  // namespace ibwarden::report
