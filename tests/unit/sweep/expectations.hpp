#pragma once

#include <gmock/gmock.h>

#include "ibwarden/fabric/order.hpp"
#include "ibwarden/formats/files.hpp"
#include "ibwarden/sweep/sweep.hpp"
#include "support/fake_subnet.hpp"
#include "support/random_fabric.hpp"

namespace ibwarden::sweep {

using testing::Builder;
using testing::cables_of;
using ::testing::Contains;
using ::testing::ElementsAre;
using testing::FakeSubnet;
using testing::fat_tree;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::random_fabric;

// All that a sweep can know: nothing of a port that is down but its states.
inline Fabric as_visible(Snapshot truth) {
  for (const NodeId id : truth.fabric.ids()) {
    for (Port& port : truth.fabric.node(id).ports) {
      if (port.state == PortState::down) port.settings.reset();
    }
  }
  return in_order(std::move(truth)).fabric;
}

// Each gap as "leaf001/5 what: why".
inline std::vector<std::string> gaps_of(const Snapshot& snapshot) {
  std::vector<std::string> gaps;
  for (const Gap& gap : snapshot.gaps) {
    const std::string place =
        gap.port
            ? fmt::format("{}/{} ", snapshot.fabric.node(gap.port->node).name(), gap.port->port)
            : "";
    gaps.push_back(fmt::format("{}{}: {}", place, gap.what, gap.why));
  }
  return gaps;
}

// Finds the result's nodes by name. All that it holds must survive its file, so the test of an
// attribute is also the test of how that is stored.
inline Builder swept(FakeSubnet& subnet, const SweepRequest& request = {}) {
  Builder result;
  result.snapshot = sweep(subnet, request);
  const std::string file =
      os::write_to_string([&](os::Output& out) { formats::write_snapshot(out, result.snapshot); });
  EXPECT_TRUE(formats::read_snapshot(os::TextInput::from_string("f", file)) == result.snapshot);
  return result;
}

}  // namespace ibwarden::sweep
