#include "ibwarden/mad/scheduler.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "ibwarden/mad/attributes.hpp"
#include "ibwarden/mad/performance.hpp"
#include "ibwarden/os/signals.hpp"
#include "support/builder.hpp"
#include "support/fake_subnet.hpp"

namespace ibwarden::mad {
namespace {

using namespace std::chrono_literals;

// Asks each of the 32 neighbours of one switch many times.
class SchedulerTest : public ::testing::Test {
 protected:
  void ask_every_neighbour(Pacing pacing, std::size_t times) {
    Scheduler scheduler(subnet, pacing);
    for (std::uint8_t port = 1; port <= 32; ++port) {
      const DirectedRoute route = *DirectedRoute().then(PortNumber{1})->then(PortNumber{port});
      scheduler.submit(scheduler.add_queue(),
                       {times, [route](std::size_t) { return node_info().by_route(route, 0); },
                        [this](std::size_t, const Reply& reply) { ++outcomes[reply.outcome]; }});
    }
    scheduler.run();
  }

  std::string ask_a_redirecting_switch(bool by_gid) {
    subnet.quirks[tree.id("leaf001")] = {.redirects_counters = true, .redirects_by_gid = by_gid};
    const Lid lid = tree.snapshot.fabric.lid(tree.ref("leaf001/1"));
    std::string result;
    Scheduler scheduler(subnet, {});
    scheduler.submit(scheduler.add_queue(), port_counters(PortNumber{1}).by_lid(lid, {}),
                     [&](const Reply& reply) { result = reply ? "answered" : reply.failure(); });
    scheduler.run();
    return result;
  }

  std::size_t answered() { return outcomes[Reply::Outcome::answered]; }
  auto elapsed() const { return subnet.now().time_since_epoch(); }

  testing::Builder tree = testing::fat_tree(32);
  testing::FakeSubnet subnet{tree.snapshot};
  std::map<Reply::Outcome, std::size_t> outcomes;
};

TEST_F(SchedulerTest, BothWindowsAreFilledAndNeverPassed) {
  ask_every_neighbour({.window = 40}, 50);
  EXPECT_EQ(answered(), 1600U);
  EXPECT_EQ(subnet.requests, 1600U);
  EXPECT_EQ(subnet.most_in_fabric, 40U);
  ask_every_neighbour({.window = 1000}, 50);
  for (const auto& [guid, most] : subnet.most_at_node) EXPECT_EQ(most, 2U) << number(guid);
}

TEST_F(SchedulerTest, LossNarrowsTheWindow) {
  subnet.noise.lost = 0.05;
  subnet.before_request = [&](std::size_t count) {
    if (count == 3000) subnet.most_in_fabric = 0;
  };
  ask_every_neighbour({}, 200);
  EXPECT_EQ(answered(), 6400U);
  EXPECT_LE(subnet.most_in_fabric, 24U);
}

TEST_F(SchedulerTest, ADeadNodeIsGivenUpOnInSecondsAndSlowsNobodyElse) {
  subnet.quirks[tree.id("spine001")].dead = true;
  ask_every_neighbour({}, 200);
  EXPECT_EQ(answered(), 31U * 200);
  EXPECT_EQ(outcomes[Reply::Outcome::silent], 200U);
  EXPECT_LT(subnet.requests, 31U * 200 + 25);
  EXPECT_LT(elapsed(), 8s);
}

TEST_F(SchedulerTest, ALateReplyStillCounts) {
  subnet.noise.late = 1;
  ask_every_neighbour({.retries = 1}, 3);
  EXPECT_EQ(answered(), 96U);
}

TEST_F(SchedulerTest, ASignalStopsItAtTheNextReply) {
  os::catch_signals();
  os::unwind_on_signals();
  subnet.before_request = [](std::size_t count) {
    if (count == 100) std::raise(SIGINT);
  };
  const auto run = [&] {
    try {
      ask_every_neighbour({}, 200);
    } catch (const os::Interrupted&) {
      std::_Exit(subnet.requests <= 101 + Pacing::kWidestWindow ? 3 : 1);
    }
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(3), "");
}

TEST_F(SchedulerTest, AReplyAfterTheTimeoutNeverArrives) {
  subnet.noise.late = 1;
  ask_every_neighbour({.timeout = 300ms, .retries = 1}, 1);
  EXPECT_EQ(outcomes[Reply::Outcome::silent], 32U);
}

TEST_F(SchedulerTest, ALateRedirectionIsNotASecondOne) {
  // The first try's redirection comes while the redirected third try is awaited.
  subnet.before_request = [&](std::size_t count) { subnet.noise.late = count == 1 ? 0 : 1; };
  EXPECT_EQ(ask_a_redirecting_switch(false), "answered");
}

TEST_F(SchedulerTest, ARedirectionByGidIsNamedAndNotRepeated) {
  EXPECT_THAT(ask_a_redirecting_switch(true),
              ::testing::HasSubstr("redirects the request to a GID"));
  EXPECT_EQ(subnet.requests, 1U);
}

}  // namespace
}  // namespace ibwarden::mad
