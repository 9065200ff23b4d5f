#include "ibwarden/text/strings.hpp"

#include <gtest/gtest.h>

namespace ibwarden::text {
namespace {

TEST(Strings, WhatATerminalWouldActOnIsEscaped) {
  EXPECT_EQ(printable("a\033[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("\xff\xc0\xaf\xed\xa0\x80"), "\\xff\\xc0\\xaf\\xed\\xa0\\x80");
  EXPECT_EQ(printable("n\u0153ud \u4ea4\u6362\u673a"), "n\u0153ud \u4ea4\u6362\u673a");
}

TEST(Strings, OnlyANearWordIsSuggested) {
  EXPECT_EQ(nearest("shaer", {"name", "share", "sl"}), "share");
  EXPECT_EQ(nearest("mip", {"srp", "mpi"}), "mpi");
  EXPECT_EQ(nearest("SHARE", {"name", "share"}), "share");
  EXPECT_EQ(nearest("bandwidth", {"name", "share"}), std::nullopt);
}

TEST(Strings, ListsReadAsEnglish) {
  EXPECT_EQ(ranges({7, 1, 2, 4, 3, 2}), "1-4, 7");
  EXPECT_EQ(listed({"a", "b", "c"}), "a, b and c");
  EXPECT_EQ(counted(1, "switch"), "1 switch");
  EXPECT_EQ(counted(12852, "switch"), "12,852 switches");
}

TEST(Strings, AShellSeesOneWord) {
  EXPECT_EQ(shell_quoted("/etc/opensm.conf"), "/etc/opensm.conf");
  EXPECT_EQ(shell_quoted("a'; $(b)"), "'a'\\''; $(b)'");
  EXPECT_EQ(shell_quoted(""), "''");
}

TEST(Strings, WrappingKeepsEveryWord) {
  const std::string word(60, 'x');
  EXPECT_EQ(wrapped(word + " " + word + "\n\nend", 2), "  " + word + "\n  " + word + "\n\n  end");
}

}  // namespace
}  // namespace ibwarden::text
