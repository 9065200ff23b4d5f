#include "ibwarden/os/files.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "ibwarden/os/input.hpp"
#include "support/builder.hpp"

namespace ibwarden::os {
namespace {

namespace fs = std::filesystem;

TEST(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const ScratchFolder folder;
  replace_file(folder / "f", "old");
  const auto failing = [](Output& out) {
    out.write(std::string(kMiB, 'x'));
    throw Error("stop", "");
  };
  EXPECT_THROW(replace_file(folder / "f", failing), Error);
  EXPECT_EQ(read_bytes(folder / "f", kMiB), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator()), 1);
}

TEST(Files, ReplacingKeepsTheModeAndFollowsALink) {
  const ScratchFolder folder;
  replace_file(folder / "f", "old");
  fs::permissions(folder / "f", fs::perms{0640});
  fs::create_symlink("f", folder / "link");
  replace_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_bytes(folder / "f", kMiB), "new");
  EXPECT_EQ(fs::status(folder / "f").permissions(), fs::perms{0640});
}

TEST(Files, AFullDiskIsAnError) {
  EXPECT_THAT(testing::error_of([] { replace_file("/dev/full", "x"); }),
              ::testing::HasSubstr("/dev/full: cannot write: No space left"));
}

}  // namespace
}  // namespace ibwarden::os
