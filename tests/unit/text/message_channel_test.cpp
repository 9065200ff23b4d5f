#include "ibwarden/text/message_channel.hpp"

#include <gtest/gtest.h>

#include "ibwarden/os/socket.hpp"

namespace ibwarden::text {
namespace {

class Messages : public ::testing::Test {
 protected:
  using Heard = MessageChannel::Heard;

  Heard next() {
    while (!coordinator.lines().ended()) {
      if (auto heard = coordinator.receive()) return *heard;
      os::wait_for_input({far_end.get()}, MessageChannel::kHeartbeat);
    }
    throw std::logic_error("the channel has ended");
  }

  os::Clock::time_point deadline = os::Clock::now() + std::chrono::minutes(1);
  os::Descriptor listener = os::listen_on("127.0.0.1", 0);
  os::Descriptor near_end = os::connect_to("127.0.0.1", os::own_address(listener).port);
  os::Descriptor far_end = os::accept_from(listener);
  MessageChannel agent{{near_end.get(), near_end.get(), 100}, {.own = "agent:"}};
  MessageChannel coordinator{{far_end.get(), far_end.get(), 100}, {.peer = "agent:"}};
};

TEST_F(Messages, AreToldFromBannersHeartbeatsAndRubbish) {
  agent.lines().send("Welcome\nagent:\nagent:{oops\nagent:[]\nagent:{\"error\":1}", deadline);
  agent.send(Json::Object{{"version", "1"}}, deadline);
  using enum Heard::Kind;
  for (const Heard::Kind kind : {unmarked, heartbeat, garbled, garbled, garbled}) {
    EXPECT_EQ(next().kind, kind);
  }
  const Heard heard = next();
  EXPECT_EQ(heard.message.at("version").as_string(), "1");
  EXPECT_FALSE(heard.problem);
}

TEST_F(Messages, CarryAProblemWithItsRemedy) {
  agent.send(problem_message(Error("no\nport", "plug it in")), deadline);
  EXPECT_EQ(to_string(next().problem.value()), "no\nport; plug it in");
}

}  // namespace
}  // namespace ibwarden::text
