#include <gmock/gmock.h>

#include "ibwarden/text/json_stream.hpp"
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
  EXPECT_THAT(refusal("{} {}"), HasSubstr("more follows"));
  EXPECT_THAT(refusal("{\"a\":" + std::string(99, '[') + std::string(99, ']') + "}"),
              HasSubstr("deep"));
  EXPECT_THAT(refusal("{\"a\":\"" + std::string(kLargestJsonPiece, 'x') + "\"}"),
              HasSubstr("4 MiB"));
}

}  // namespace
}  // namespace ibwarden::text
