#include "ibwarden/monitor/path_rota.hpp"

#include <gtest/gtest.h>

#include "support/builder.hpp"
#include "support/programmed.hpp"

namespace ibwarden::monitor {
namespace {

TEST(PathRota, AsksAShareEachTimeAndKeepsADriftInSightUntilItIsMended) {
  testing::Builder tree = testing::fat_tree(20);
  const auto files_with = [](const std::string& rule) {
    return qos::opensm::parse_config(
        {{"conf", "qos TRUE\n"}, {{"rules", "qos-ulps\ndefault: 0\n" + rule + "end-qos-ulps\n"}}});
  };
  const qos::drift::Intent intent = qos::drift::intent_of(files_with(""));
  testing::program_fabric(tree.snapshot, intent.config.options);
  PathRota rota;
  const auto drifts_on = [&](const qos::opensm::Config& running) {
    const std::vector<PathQuery> queries = rota.next(intent, tree.snapshot);
    EXPECT_LT(queries.size(), PathRota::kShare + 100);
    testing::answer_paths(tree.snapshot, running, queries);
    return !testing::findings_of(rota.check(intent, tree.snapshot), "qos.path-drift").empty();
  };
  const qos::opensm::Config stale = files_with(
      "any, source-port-guid " + to_string(tree.port("node00150 mlx5_0/1").guid) + " : 1\n");
  unsigned checks = 1;
  while (!drifts_on(stale)) ASSERT_LT(++checks, 5U);
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(drifts_on(stale));
  EXPECT_FALSE(drifts_on(intent.config));
}

}  // namespace
}  // namespace ibwarden::monitor
