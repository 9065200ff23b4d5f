#include "support/clos.hpp"

#include "support/routed.hpp"

namespace ibwarden::testing {

Builder clos(const Clos& shape) {
  Builder built;
  const auto join = [&](const std::string& near, const std::string& far, const char* rate) {
    built.cable(near, far).limit(near, rate);
  };
  const unsigned cores = shape.pods > 1 ? shape.cores : 0;
  for (unsigned core = 1; core <= cores * shape.spines; ++core) {
    built.add_switch(fmt::format("core{}", core), shape.pods);
  }
  for (unsigned spine = 0; spine < shape.pods * shape.spines; ++spine) {
    built.add_switch(fmt::format("spine{}", spine + 1), shape.leaves + cores);
    for (unsigned up = 1; up <= cores; ++up) {
      join(fmt::format("spine{}/{}", spine + 1, shape.leaves + up),
           fmt::format("core{}/{}", spine % shape.spines * cores + up, spine / shape.spines + 1),
           shape.trunk_rate);
    }
  }
  for (unsigned leaf = 0; leaf < shape.pods * shape.leaves; ++leaf) {
    built.add_switch(fmt::format("leaf{}", leaf + 1), shape.hosts + shape.spines);
    for (unsigned port = 1; port <= shape.hosts; ++port) {
      const std::string host =
          fmt::format("gpu{} mlx5_{}", leaf / shape.rails * shape.hosts + port, leaf % shape.rails);
      built.add_adapter(host);
      join(fmt::format("leaf{}/{}", leaf + 1, port), host + "/1", shape.host_rate);
    }
    for (unsigned up = 1; up <= shape.spines; ++up) {
      join(fmt::format("leaf{}/{}", leaf + 1, shape.hosts + up),
           fmt::format("spine{}/{}", leaf / shape.leaves * shape.spines + up,
                       leaf % shape.leaves + 1),
           shape.trunk_rate);
    }
  }
  built.snapshot.origin.local_port = built.ref("gpu1 mlx5_0/1");
  return routed(std::move(built));
}

}  // namespace ibwarden::testing
