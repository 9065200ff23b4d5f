#include "ibwarden/os/process.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "support/builder.hpp"

namespace ibwarden::os {
namespace {

TEST(Process, TheStatusIsAShellsAndArgumentsStayWords) {
  EXPECT_EQ(run_shell("exit 7", std::chrono::hours(1)), 7);
  EXPECT_EQ(run_shell("kill -TERM $$", std::chrono::hours(1)), 128 + SIGTERM);
  EXPECT_EQ(run_shell("sleep 600", std::chrono::milliseconds(1)), std::nullopt);
  EXPECT_EQ(Process({.argv = {"sh", "-c", R"([ "$0" = "$WORD" ])", "a; $(b)"},
                     .environment = {{"WORD", "a; $(b)"}}})
                .wait(),
            0);
}

TEST(Process, AChildEndsWithItsObject) {
  const pid_t pid = Process({.argv = {"sleep", "600"}}).pid();
  EXPECT_EQ(kill(pid, 0), -1);
}

TEST(Process, AMissingProgramIsAnError) {
  EXPECT_THAT(testing::error_of([] { const Process missing({.argv = {"no-such-program"}}); }),
              ::testing::HasSubstr("no-such-program: cannot run"));
}

}  // namespace
}  // namespace ibwarden::os
