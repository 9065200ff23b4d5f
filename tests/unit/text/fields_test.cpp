#include "ibwarden/text/fields.hpp"

#include <gmock/gmock.h>

#include <array>

#include "support/builder.hpp"

namespace ibwarden::text {
namespace {

using namespace std::chrono_literals;

enum class Pace : std::uint8_t { slow, fast };
constexpr std::array<std::string_view, 2> kPaces = {"slow", "fast"};

struct Lap {
  std::size_t runner = 0;
  std::chrono::nanoseconds time{};

  bool operator==(const Lap&) const = default;
};

struct Track {
  Guid guid{};
  NodeType type = NodeType::adapter;

  bool operator==(const Track&) const = default;
};

struct Race {
  std::vector<std::string> runners;
  std::vector<Lap> laps;
  Track track;
  Pace pace = Pace::slow;
  std::optional<ServiceLevel> sl;
  double share = 0;
  std::uint8_t rounds = 3;
  unsigned faults = 1;
  ArbitrationEntry entry;

  bool operator==(const Race&) const = default;
};

void declare(Fields& fields, Track& track) {
  fields.required("guid", track.guid);
  fields.required("type", track.type, Named{NodeType::adapter, NodeType::switch_});
}

void declare(Fields& fields, Race& race) {
  const auto lap_fields = [&](Fields& inner, Lap& lap) {
    inner.required("runner", lap.runner, Range{0, race.runners.size() - 1});
    inner.required("time_ns", lap.time, Range{1ns, 1s});
  };
  fields.constant("schema", "race/1");
  fields.required("runners", race.runners, List{1, 2});
  fields.required("laps", race.laps, List{0, kAnyNumber, lap_fields});
  declare(fields, race.track);
  fields.required("pace", race.pace, Names{kPaces});
  fields.required("sl", race.sl, Range{0, 15});
  fields.required("share", race.share, Amount{0, 1});
  fields.added("rounds", race.rounds);
  fields.unless_default("faults", race.faults);
  fields.required("entry", race.entry, Pair{{0, 15}, {}});
  fields.derived("lap_count", race.laps.size());
  fields.check(race.laps.size() <= race.rounds, "it has more laps than rounds");
}

const Race kRace = {{"a", "b"}, {{1, 5us}}, {Guid{0xab}, NodeType::switch_},
                    Pace::fast, {},         0.5,
                    7,          0,          {VirtualLane{2}, 64}};
constexpr std::string_view kRaceText =
    R"({"schema":"race/1","runners":["a","b"],"laps":[{"runner":1,"time_ns":5000}],)"
    R"("guid":"0x00000000000000ab","type":"switch","pace":"fast","sl":null,"share":0.5,)"
    R"("rounds":7,"entry":[2,64],"lap_count":1})";

Race race_with(std::string_view from, std::string_view to) {
  const std::string text = std::string(kRaceText).replace(kRaceText.find(from), from.size(), to);
  return decode<Race>(parse_json(text, {}));
}

TEST(Fields, OneDeclarationWritesAndReads) {
  EXPECT_EQ(to_string(encode(kRace)), kRaceText);
  EXPECT_EQ(decode<Race>(parse_json(kRaceText, {})), kRace);
}

TEST(Fields, WhatMayBeAbsentSurvivesWhenItIsThere) {
  Race race = kRace;
  race.sl = ServiceLevel{15};
  race.faults = 2;
  EXPECT_EQ(decode<Race>(encode(race)), race);
}

TEST(Fields, AnOlderFileGivesTheDefault) { EXPECT_EQ(race_with("\"rounds\":7,", "").rounds, 3); }

TEST(Fields, RecordsNestAndNeedNoFormInAVector) {
  const std::vector<std::optional<Track>> tracks = {kRace.track, std::nullopt};
  EXPECT_EQ(to_string(encode(tracks)), R"([{"guid":"0x00000000000000ab","type":"switch"},null])");
  EXPECT_EQ(decode<std::vector<std::optional<Track>>>(encode(tracks)), tracks);
}

TEST(Fields, AValueOutOfBoundsIsRefusedByItsName) {
  const std::vector<std::array<std::string_view, 3>> cases = {
      {"race/1", "race/2", "schema"},
      {R"(["a","b"])", "[]", "\"runners\""},
      {R"(["a","b"])", R"(["a","b","c"])", "\"runners\""},
      {"\"runner\":1", "\"runner\":2", "\"laps.runner\""},
      {"5000", "0", "\"laps.time_ns\""},
      {"5000", "1000000001", "\"laps.time_ns\""},
      {"00ab", "00ag", "\"guid\""},
      {"switch", "router", "\"type\""},
      {"fast", "brisk", "\"pace\""},
      {"null", "16", "\"sl\""},
      {"\"sl\":null,", "", "\"sl\""},
      {"0.5", "1.5", "\"share\""},
      {"0.5", "-0.5", "\"share\""},
      {":7", ":256", "\"rounds\""},
      {":7", ":-1", "\"rounds\""},
      {":7", ":null", "\"rounds\""},
      {":7", ":0", "more laps than rounds"},
      {"[2,64]", "[2]", "\"entry\""},
      {"[2,64]", "[16,64]", "\"entry\""},
      {"[2,64]", "[2,256]", "\"entry\""}};
  for (const auto& each : cases) {
    EXPECT_THAT(testing::error_of([&] { race_with(each[0], each[1]); }),
                ::testing::HasSubstr(std::string(each[2])))
        << each[1];
  }
}

}  // namespace
}  // namespace ibwarden::text
