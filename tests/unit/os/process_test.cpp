#include "ibwarden/os/process.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "ibwarden/os/signals.hpp"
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

// In a new process, since starting a program earlier has changed what signals do in this one.
TEST(SignalsDeathTest, EndWorkOnFilesAtOnceButWaitForAStagedFile) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto interrupt_while_staged = [] {
    catch_signals();
    {
      const EndDelayed staged;
      std::raise(SIGTERM);
      std::fputs("staged; ", stderr);
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(interrupt_while_staged(), ::testing::ExitedWithCode(3), "staged; ibwarden");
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
