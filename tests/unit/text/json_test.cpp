#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "ibwarden/text/json_stream.hpp"
#include "ibwarden/text/json_writer.hpp"
#include "support/builder.hpp"

namespace ibwarden::text {
namespace {

using ::testing::HasSubstr;

std::vector<std::string> pieces_of(std::string document) {
  std::vector<std::string> pieces;
  os::TextInput input = os::TextInput::from_string("f", std::move(document));
  stream_json_object(input, [&](const std::string& key, const Json& piece) {
    pieces.push_back(key + "=" + to_string(piece));
  });
  return pieces;
}

TEST(Json, AnyBytesAreWrittenAsValidJson) {
  const std::string written = to_string(Json("\"\\\n\033\xff\xc2\x9b\u00e9"));
  EXPECT_EQ(written, "\"\\\"\\\\\\n\\u001b\\ufffd\\u009b\u00e9\"");
  EXPECT_EQ(parse_json(written, {}).as_string(), "\"\\\n\033\uFFFD\xc2\x9b\u00e9");
}

TEST(Json, NumbersSurvive) {
  const std::string document = "[18446744073709551615,-3,0.25,null,true]";
  EXPECT_EQ(to_string(parse_json(document, {})), document);
}

TEST(Json, EveryDoubleReadsBackToTheBit) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto number = std::bit_cast<double>(random());
    if (!std::isfinite(number)) continue;
    ASSERT_EQ(parse_json(to_string(Json(number)), {}).as_double(), number);
  }
  EXPECT_EQ(to_string(Json::Array{1.0, 1e11, 1e-7, NAN}), "[1,100000000000,1e-07,null]");
}

TEST(Json, OnlyTheOuterLevelsAreIndented) {
  const Json json = parse_json(R"({"a":[1,{"b":[2,3]},[]],"c":{},"d":{"e":"\t"}})", {});
  EXPECT_EQ(os::write_to_string([&](os::Output& out) { JsonWriter(out, 2).value(json); }), R"({
  "a": [
    1,
    {"b":[2,3]},
    []
  ],
  "c": {},
  "d": {
    "e": "\u0009"
  }
})");
}

TEST(Json, WhatIsNotJsonIsRefusedWithItsLine) {
  using namespace std::string_literals;
  const std::string too_deep = std::string(33, '[') + std::string(33, ']');
  for (const std::string& text : {""s, "[1,]"s, "\"\xff\""s, "\"\xf0"s, "1e400"s, "2e308"s, "NaN"s,
                                  "1 2"s, "1\0 2"s, "\"\\ud800\""s, too_deep}) {
    EXPECT_THAT(testing::error_of([&] { parse_json("\n\n" + text, {"f"}); }), HasSubstr("f:3: "))
        << text;
  }
  EXPECT_NO_THROW(parse_json(too_deep.substr(1, 64), {}));
}

TEST(Json, AStreamMayBeLargerThanAPieceAndKeepsCountOfLines) {
  const std::string item = '"' + std::string(kLargestJsonPiece / 4, 'x') + "\",\n";
  os::TextInput input = os::TextInput::from_string(
      "f", "{\"a\": [\n" + item + item + item + item + item + "{\n\"b\": 1}]}");
  const auto take = [](const std::string&, const Json& piece) { piece.as_string(); };
  EXPECT_THAT(testing::error_of([&] { stream_json_object(input, take); }),
              HasSubstr("f:7: in \"a\""));
}

TEST(Json, AStreamGivesArraysAnItemAtATime) {
  EXPECT_THAT(pieces_of(R"({"a": [1, {"b": "],\""}], "c": [], "d": {"e": [2]}})"),
              ::testing::ElementsAre("a=1", R"(a={"b":"],\""})", R"(d={"e":[2]})"));
}

TEST(Json, ABrokenStreamIsRefusedWithItsLine) {
  const auto refusal = [](const std::string& text) {
    return testing::error_of([&] { pieces_of(text); });
  };
  EXPECT_THAT(refusal("{\"a\": [1,\n{\"b\": "), HasSubstr("f:2: the JSON is cut short"));
  EXPECT_THAT(refusal("{\"a\":\n\n[nonsense]}"), HasSubstr("f:3: not valid JSON"));
  EXPECT_THAT(refusal("[{}]"), HasSubstr("f:1: the JSON is not an object"));
  EXPECT_THAT(refusal("{} {}"), HasSubstr("more follows"));
  EXPECT_THAT(refusal("{\"a\":" + std::string(99, '[') + std::string(99, ']') + "}"),
              HasSubstr("deep"));
  EXPECT_THAT(refusal("{\"a\":\"" + std::string(kLargestJsonPiece, 'x') + "\"}"),
              HasSubstr("4 MiB"));
}

}  // namespace
}  // namespace ibwarden::text
