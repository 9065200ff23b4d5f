#include "ibwarden/report/render.hpp"

#include <gmock/gmock.h>

#include "support/builder.hpp"

namespace ibwarden::report {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr Rule kWarning = {"a.warning", Severity::warning, "", "mend it"};
constexpr Rule kError = {"an.error", Severity::error, "", ""};

std::string as_text(const Report& report, const TextStyle& style = {}) {
  return os::write_to_string([&](os::Output& out) { write_text(out, report, style); });
}

TEST(TextReport, TheWorstComesFirstAndPortsOfOneNodeShareALine) {
  auto tree = testing::fat_tree(4);
  const Fabric& fabric = tree.snapshot.fabric;
  Report report{.headlines = {"Title"}, .not_checked = {{"this", "because"}}};
  Places cable;
  add_cable(cable, fabric, tree.ref("leaf001/3"), "a note");
  report.add(kWarning, cable, "slow");
  report.add(kError,
             {place_of(fabric, tree.ref("spine001/1")), place_of(fabric, tree.ref("spine001/2")),
              place_of(fabric, tree.ref("spine001/4")), FilePlace{"f", 7}},
             "broken");
  EXPECT_EQ(
      as_text(report),
      "Title\n\n"
      "error an.error: broken\n"
      "  at spine001 ports 1-2, 4 [0x0002c90200000010]\n"
      "  at f:7\n\n"
      "warning a.warning: slow\n"
      "  at leaf001 port 3 [0x0002c90200000030] <-> spine001 port 1 [0x0002c90200000010]: a note\n"
      "  fix: mend it\n\n"
      "not checked: this: because\n\n"
      "1 error, 1 warning\n");
}

TEST(TextReport, ManyPlacesAreCutUnlessAllAreAskedFor) {
  Report report;
  Finding& finding = report.add(kWarning, {}, "");
  for (std::size_t line = 1; line <= 20; ++line) finding.where.emplace_back(FilePlace{"f", line});
  EXPECT_THAT(as_text(report), HasSubstr("f:8\n  and 12 more; --all lists them"));
  EXPECT_THAT(as_text(report, {.every_place = true}), HasSubstr("f:20\n"));
}

TEST(TextReport, ALongOneGroupsLikeFindingsAndInformationGivesWayFirst) {
  constexpr Rule kInformation = {"some.information", Severity::info, "", "ignore it"};
  const auto with = [&](std::size_t warnings) {
    Report report;
    for (std::size_t i = 1; i <= 30; ++i) report.add(kInformation, {FilePlace{"i", i}}, "fact");
    for (std::size_t i = 1; i <= warnings; ++i) report.add(kWarning, {FilePlace{"w", i}}, "slow");
    report.add(kError, {FilePlace{"e", 1}}, "broken");
    return report;
  };
  EXPECT_THAT(as_text(with(10)), HasSubstr("w:9\nwarning a.warning: slow\n  at w:10\n  fix: mend"));
  EXPECT_THAT(as_text(with(10)), HasSubstr("and 27 more of some.information; --all lists them"));

  const std::string cut = as_text(with(500));
  EXPECT_LE(std::ranges::count(cut, '\n'), 50);
  EXPECT_THAT(cut, ::testing::StartsWith("\nerror an.error: broken\n  at e:1\n"));
  EXPECT_THAT(cut, HasSubstr("and 492 more of a.warning"));
  EXPECT_THAT(cut, HasSubstr("info some.information"));
  EXPECT_THAT(cut, HasSubstr("1 error, 500 warnings"));
  EXPECT_THAT(as_text(with(500), {.every_place = true}), HasSubstr("w:500\n"));
}

TEST(TextReport, NothingIsSaidTwice) {
  Report report{.not_checked = {{"this", "because"}, {"other", "since"}, {"that", "because"}}};
  report.add(kWarning, {PortPlace{"a", {}, {}, false, "5 errors; cable: X"}}, "it has: 5 errors");
  report.add(kWarning, {PortPlace{"b", {}, {}, false, "55"}}, "it has: 5");
  EXPECT_THAT(as_text(report), HasSubstr("it has: 5 errors\n  at a: cable: X\n"));
  EXPECT_THAT(as_text(report), HasSubstr("  at b: 55\n"));
  EXPECT_THAT(as_text(report), HasSubstr("not checked: this; that: because\nnot checked: other"));
}

TEST(Reports, KeysInACommandAreHiddenAndOtherNumbersStay) {
  EXPECT_EQ(without_keys("sminfo -y 0x5eC 3; opensm --smkey=77 -p 15; x -y9 --m_key '12'"),
            "sminfo -y KEY 3; opensm --smkey=KEY -p 15; x -yKEY --m_key 'KEY'");
  const std::string harmless = "ssh sm1 saquery --pkey 0x10 --m-key-file 2keys --pkey-index 1";
  EXPECT_EQ(without_keys(harmless), harmless);
}

TEST(Reports, EvidenceIsWholeInJsonAndCutInText) {
  Report report{.policy = QuotedFile{"site.yaml", "first\r\n" + std::string(40, '\n') + "last\n"},
                .commands = {{"sminfo -y 123", "sm2", "2026-01-31T12:00:00Z", 7},
                             {"sleep", "", "2026-01-31T12:00:01Z", std::nullopt}}};
  const std::string cut = as_text(report, {.made_by = "ibwarden 9"});
  EXPECT_THAT(cut, HasSubstr("The policy, site.yaml\n  | first\n"));
  EXPECT_THAT(cut, HasSubstr("  and 2 more; --all lists them\n"));
  EXPECT_THAT(cut, HasSubstr("2026-01-31T12:00:00Z  sm2        7            sminfo -y KEY\n"
                             "2026-01-31T12:00:01Z  this host  not seen     sleep\n"));
  EXPECT_TRUE(cut.ends_with("\nmade by ibwarden 9\n\nno warnings or errors\n"));
  EXPECT_THAT(as_text(report, {.every_place = true}), HasSubstr("  | last\n"));

  const text::Json json =
      text::parse_json(os::write_to_string([&](os::Output& out) { write_json(out, report); }), {});
  EXPECT_EQ(json.at("policy").at("text").as_string(), report.policy->text);
  const auto& commands = json.at("commands").as_array();
  EXPECT_EQ(commands.at(0).at("command").as_string(), "sminfo -y KEY");
  EXPECT_TRUE(commands.at(1).at("host").is_null() && commands.at(1).at("status").is_null());
}

TEST(Reports, UsersTextStaysText) {
  const std::string hostile = "\033[2J\"\n\xff";
  Report report{.headlines = {hostile}, .tables = {{hostile, {hostile}, {{hostile}}}}};
  report.policy = {hostile, hostile};
  report.commands = {{hostile, hostile, hostile, 0}};
  report.add(kWarning, {PortPlace{hostile, Guid{1}, PortNumber{2}, false, hostile}}, hostile);
  EXPECT_THAT(as_text(report), Not(HasSubstr("\033")));

  const text::Json json =
      text::parse_json(os::write_to_string([&](os::Output& out) { write_json(out, report); }), {});
  const text::Json& place = json.at("findings").as_array().at(0).at("where").as_array().at(0);
  EXPECT_EQ(place.at("node").as_string(), "\033[2J\"\n\uFFFD");
  EXPECT_EQ(place.at("guid").as_string(), "0x0000000000000001");
}

}  // namespace
}  // namespace ibwarden::report
