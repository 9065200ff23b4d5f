#include <gmock/gmock.h>

#include "ibwarden/perf/peers.hpp"

namespace ibwarden::perf {
namespace {

TEST(Iwarp, AStreamOfSendsGetsAReceiveForEveryMessage) {
  Trial sends = usual_trial({traffic::Operation::send, false});
  EXPECT_GT(fitted_to_iwarp(sends).flow.receive_depth, sends.extent.messages);
  sends.extent.duration = std::chrono::seconds(1);
  EXPECT_THROW(fitted_to_iwarp(sends), Error);

  Trial writes = usual_trial({traffic::Operation::write, false});
  writes.extent.duration = std::chrono::seconds(1);
  EXPECT_EQ(fitted_to_iwarp(writes).flow, writes.flow);
}

}  // namespace
}  // namespace ibwarden::perf
