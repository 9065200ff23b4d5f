#include "ibwarden/qos/policy.hpp"

#include <gmock/gmock.h>

namespace ibwarden::qos {
namespace {

using namespace std::chrono_literals;

TEST(PolicyReader, ReadsTheShippedTrainingPolicy) {
  const Policy policy = read_policy(IBWARDEN_SOURCE_DIR "/policies/ai-training.yaml");
  ASSERT_EQ(policy.classes.size(), 4U);
  EXPECT_TRUE(policy.classes[0].high_priority);
  EXPECT_EQ(policy.classes[0].max_latency, 10us);
  EXPECT_EQ(policy.classes[1].share, 0.6);
  EXPECT_EQ(policy.classes[2].workload, (Workload{4096, 0.7, 128}));
  EXPECT_EQ(policy.default_class().name, "backup");
  EXPECT_EQ(policy.credits.settings.at(0).value, "0x12");
}

}  // namespace
}  // namespace ibwarden::qos
