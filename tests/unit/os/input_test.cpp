#include "ibwarden/os/input.hpp"

#include <gmock/gmock.h>

#include "ibwarden/os/files.hpp"
#include "ibwarden/os/process.hpp"
#include "support/builder.hpp"

namespace ibwarden::os {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using testing::error_of;
using ::testing::HasSubstr;

std::vector<std::string> lines_of(TextInput input) {
  std::vector<std::string> lines;
  while (const auto line = input.next_line()) lines.emplace_back(*line);
  return lines;
}

TEST(TextInput, EveryWayOfSavingGivesTheSameLines) {
  for (const std::string& saved :
       {"a\n\n\u00e9"s, "a\r\n\r\n\u00e9\r\n"s, "a\r\r\u00e9\r"s, "a\r\r\n\r\r\n\u00e9"s,
        "\xef\xbb\xbf"s + "a\n\n\u00e9\n", "\xff\xfe"s + "a\0\r\0\n\0\n\0\xe9\0"s,
        "\xfe\xff\0a\0\n\0\n\0\xe9"s}) {
    EXPECT_THAT(lines_of(TextInput::from_string("f", saved)), ElementsAre("a", "", "\u00e9"));
  }
}

TEST(TextInput, ASurrogatePairMayStraddleTwoReads) {
  const ScratchFolder folder;
  const std::size_t letters = 32 * kKiB - 2;
  std::string saved = "\xff\xfe";
  for (std::size_t i = 0; i < letters; ++i) saved += "x\0"s;
  replace_file(folder / "f", saved + "\x3d\xd8\x00\xde"s);
  EXPECT_EQ(read_text(folder / "f", kMiB), std::string(letters, 'x') + "\U0001F600");
}

TEST(TextInput, Utf16IsRefusedWithoutItsMarkOrWhenDamaged) {
  const auto refusal = [](const std::string& saved) {
    return error_of([&] { lines_of(TextInput::from_string("f", saved)); });
  };
  for (const std::string& unmarked : {"a\0\n\0"s, "\0a\0\n"s, "\xff\xfe\0\0a\0\0\0"s}) {
    EXPECT_THAT(refusal(unmarked), HasSubstr("save it as UTF-8"));
  }
  for (const std::string& damaged : {"\xfe\xff\0a\0"s, "\xfe\xff\xde\0"s, "\xfe\xff\0a\xd8\x3d"s}) {
    EXPECT_THAT(refusal(damaged), HasSubstr("f: the UTF-16 text is damaged"));
  }
}

TEST(TextInput, ALineEndMayStraddleTwoReads) {
  const ScratchFolder folder;
  const std::string first(64 * kKiB - 1, 'x');
  replace_file(folder / "f", first + "\r\nsecond");
  EXPECT_THAT(lines_of(TextInput::open(folder / "f", kMiB)), ElementsAre(first, "second"));
}

TEST(TextInput, GzipIsUnpackedWithinTheLimit) {
  const ScratchFolder folder;
  const std::string text(300 * kKiB, 'x');
  replace_file(folder / "f", text);
  ASSERT_EQ(Process({.argv = {"gzip", folder / "f"}}).wait(), 0);
  EXPECT_EQ(read_text(folder / "f.gz", kMiB), text);
  EXPECT_THAT(error_of([&] { read_text(folder / "f.gz", 100 * kKiB); }),
              HasSubstr("limit of 100 KiB"));

  const std::string packed = read_bytes(folder / "f.gz", kMiB);
  replace_file(folder / "cut.gz", packed.substr(0, packed.size() - 4));
  EXPECT_THAT(error_of([&] { read_text(folder / "cut.gz", kMiB); }), HasSubstr("cut short"));
  replace_file(folder / "two.gz", packed + packed);
  EXPECT_EQ(read_text(folder / "two.gz", kMiB), text + text);
  replace_file(folder / "added.gz", packed + "one more line\n");
  EXPECT_THAT(error_of([&] { read_text(folder / "added.gz", kMiB); }), HasSubstr("damaged"));
}

TEST(TextInput, WhatCannotBeReadIsNamed) {
  EXPECT_EQ(error_of([] { read_text("/no/such", kMiB); }),
            "/no/such: cannot read: No such file or directory; check the path");
  EXPECT_THAT(error_of([] { read_text("/", kMiB); }), HasSubstr("not a folder"));
  EXPECT_THAT(error_of([] { read_bytes("/dev/zero", kMiB); }), HasSubstr("limit of 1 MiB"));
  EXPECT_THAT(
      error_of([] { lines_of(TextInput::from_string("f", "a\n" + std::string(kMiB, 'x'))); }),
      HasSubstr("f:2: the line is longer"));
}

}  // namespace
}  // namespace ibwarden::os
