#include "ibwarden/os/launcher.hpp"

#include <gmock/gmock.h>

#include "ibwarden/os/error.hpp"

namespace ibwarden::os {
namespace {

using ::testing::Contains;

TEST(Step, NamesEachNodeOnceInSlurmsNotation) {
  const auto words = Launcher{Launcher::Kind::srun}.words_for_step(
      {"gpu01", "gpu9", "gpu10", "login", "r1n2", "42"}, {"true"});
  EXPECT_THAT(words, Contains("--nodelist=42,gpu[9],gpu[01,10],login,r1n[2]"));
  EXPECT_THAT(words, Contains("--ntasks=6"));
}

TEST(Step, TheLargestFleetFitsInOneWordOfACommand) {
  std::vector<std::string> nodes(16'384, "a-long-name-of-a-node-");
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] += std::to_string(10'000 + i);
  for (const std::string& word : Launcher{Launcher::Kind::srun}.words_for_step(nodes, {"true"})) {
    EXPECT_LT(word.size(), 128U << 10);
  }
}

TEST(Step, ANodeIsNeverAFileOrAList) {
  for (const char* node : {"./hosts", "a,b", "n[1-4]", "n*2"}) {
    EXPECT_THROW(Launcher{Launcher::Kind::srun}.words_for_step({node}, {"true"}), Error) << node;
  }
}

}  // namespace
}  // namespace ibwarden::os
