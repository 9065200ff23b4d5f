#include "html/addresses.hpp"
#include "page_support.hpp"

namespace ibwarden::report {
namespace {

TEST(Gone, ADeadLeafKeepsItsPlaceAndItsHostsAndItsSpinesAreNotMarked) {
  const auto tree = testing::fat_tree(4);
  Snapshot now = testing::without_switch(tree.snapshot, "leaf002");
  Places lost;
  for (const char* end : {"spine001/2", "spine002/2"})
    add_cable(lost, tree.snapshot.fabric, tree.ref(end));
  Report report;
  report.add(kBroken, lost, "");
  const std::vector<KnownCable> cables = cables_of(tree.snapshot);
  const auto expected = ElementsAre("spine001 spine002", "leaf001 leaf002-! leaf003 leaf004", "");
  EXPECT_THAT(map_of(now.fabric, report, cables), expected);
  EXPECT_THAT(map_of(now.fabric, report), expected) << "from the finding alone";
  const std::string page = as_page(report, {.snapshot = &now, .known_cables = cables});
  EXPECT_THAT(page, HasSubstr(R"(2 adapters gone, of</b> <a href="#host=node00003">)"));
  EXPECT_EQ(data_of(page).at("missing").as_array().size(), 8);
  now.gaps.push_back({"NodeInfo of the neighbour", "no reply"});
  EXPECT_THAT(as_page(report, {.snapshot = &now}), HasSubstr("1 switch gone or not answering"));
}

TEST(Gone, ACableThatIsThereOrWhosePortIsTakenIsNotMissing) {
  auto tree = testing::fat_tree(4);
  const std::vector<KnownCable> cables = cables_of(tree.snapshot);
  EXPECT_TRUE(Atlas(tree.snapshot.fabric, {}, {}, cables).missing().empty());
  tree.cut("leaf001/3").cut("leaf002/3").cable("leaf001/3", "spine001/2").cut("leaf003/4");
  const Atlas atlas(tree.snapshot.fabric, {}, {}, cables);
  EXPECT_THAT(atlas.missing(),
              ::testing::UnorderedElementsAre(::testing::Key(tree.ref("leaf003/4")),
                                              ::testing::Key(tree.ref("spine002/3"))));
}

TEST(Gone, AHostThatMovedIsNotGoneThoughAnOldDumpLacksItsGuid) {
  auto tree = testing::fat_tree(4);
  std::vector<KnownCable> cables = cables_of(tree.snapshot);
  for (KnownCable& cable : cables) {
    if (!cable.ends[1].is_switch) cable.ends[1].guid = Guid{};
  }
  tree.cut("leaf001/1").cut("leaf001/4").cable("leaf001/4", "node00001 mlx5_0/1");
  EXPECT_EQ(Atlas(tree.snapshot.fabric, {}, {}, cables).fabric().nodes().size(),
            tree.snapshot.fabric.nodes().size());
}

TEST(Gone, AHostThatOnlyAPlanHasIsDrawnAtItsPort) {
  auto tree = testing::fat_tree(4);
  tree.cut("leaf003/3");
  Report report;
  report.add(kBroken,
             {place_of(tree.snapshot.fabric, tree.ref("leaf003/3")),
              PortPlace{.node = "gpu99", .port = PortNumber{1}, .far_end = true}},
             "");
  EXPECT_EQ(map_of(tree.snapshot.fabric, report).back(), "gpu99-!");
}

TEST(Map, AFindingOfAWholeHostBlamesNoSoundAdapterOrLeaf) {
  const auto tree = testing::fat_tree(4);
  PortPlace host = place_of(tree.snapshot.fabric, tree.id("node00003 mlx5_0"));
  host.node = "node00003";
  Report report;
  report.add(kSlow, {host, PortPlace{"node00005"}}, "");
  EXPECT_THAT(
      map_of(tree.snapshot.fabric, report),
      ElementsAre("spine001 spine002", "leaf001 leaf002 leaf003 leaf004", "node00003! node00005!"));
  EXPECT_THAT(as_page(report, {.snapshot = &tree.snapshot}),
              HasSubstr(R"(<a href="#host=node00003">)"));
}

std::string id_among(const Finding& finding, std::vector<const Finding*> others = {}) {
  others.push_back(&finding);
  return ids_of(others).at(&finding);
}

TEST(Address, OfAFindingOutlastsItsFiguresAndItsNeighboursAndIsNoOthers) {
  const PortPlace here{"leaf", Guid{1}, PortNumber{5}};
  const PortPlace there{"leaf", Guid{1}, PortNumber{6}};
  const Finding first{"link.errors", Severity::warning, "3 errors", "", {here, there}};
  EXPECT_EQ(id_among(first), "finding-link.errors-20d60c15");
  const Finding worse{"link.errors",
                      Severity::error,
                      "many",
                      "",
                      {there, PortPlace{"renamed", Guid{1}, PortNumber{5}, false, "9"}}};
  const Finding elsewhere{"link.errors", Severity::warning, "3 errors", "", {there}};
  EXPECT_EQ(id_among(worse, {&elsewhere}), id_among(first));
  EXPECT_NE(id_among(elsewhere), id_among(first));
  EXPECT_NE(id_among(first, {&worse}), id_among(worse, {&first}));
  EXPECT_EQ(id_among(first, {&worse}), ids_of(std::vector{&first, &worse}).at(&first));
}

TEST(Baseline, WhatIsNewComesFirstAndWhatIsFixedIsListedButNotMarked) {
  const auto tree = testing::fat_tree(4);
  const auto at = [&](const char* name) {
    return Places{place_of(tree.snapshot.fabric, tree.id(name))};
  };
  Report report;
  report.add(kSlow, at("leaf001"), "the old one").is_new = false;
  report.add(kSlow, at("leaf002"), "the new one").is_new = true;
  report.fixed = {{"link.broken", Severity::error, "the mended one", "replace it", at("leaf003")}};
  const std::string page = as_page(report, {.snapshot = &tree.snapshot});
  EXPECT_THAT(between(page, "<section id=\"findings\"", "</section>"),
              ::testing::ContainsRegex(">new<.*the new one.*>still bad<.*the old one"));
  EXPECT_THAT(between(page, "<section id=\"fixed\"", "</section>"),
              AllOf(HasSubstr(" fixed<"), HasSubstr("the mended one"), HasSubstr(">leaf003</a>"),
                    Not(HasSubstr("replace it"))));
  EXPECT_THAT(page, HasSubstr("class=\"box\" href=\"#" +
                              to_string(tree.snapshot.fabric.node(tree.id("leaf003")).guid)));

  report.fixed.reset();
  for (Finding& finding : report.findings) finding.is_new.reset();
  EXPECT_THAT(between(as_page(report), "<main>", "</main>"),
              AllOf(Not(HasSubstr(">new<")), Not(HasSubstr("still bad")), Not(HasSubstr("Fixed"))));
}

}  // namespace
}  // namespace ibwarden::report
