#include "agents/callback.hpp"

#include <gmock/gmock.h>

#include "agents/protocol.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

Json invitation_of(const Callback& callback) {
  return callback.invitation(std::chrono::seconds(1));
}

std::uint16_t port_of(const Callback& callback) {
  return static_cast<std::uint16_t>(invitation_of(callback).at("port").as_unsigned());
}

os::Descriptor say(const Callback& callback, const std::string& line,
                   const char* ip = "127.0.0.1") {
  os::Descriptor socket = os::connect_to(ip, port_of(callback));
  os::LineChannel(-1, socket.get(), 0).send(line, os::Clock::now() + std::chrono::seconds(10));
  return socket;
}

std::string introduction(const Json& token, const std::string& node) {
  return to_string(Json::Object{{"token", token}, {"node", node}});
}

std::vector<std::string> first_callers(Callback& callback) {
  std::vector<std::string> nodes;
  while (nodes.empty() && os::wait_for_input(callback.inputs(), std::chrono::seconds(10))) {
    for (const Callback::Caller& caller : callback.answer()) nodes.push_back(caller.node);
  }
  return nodes;
}

TEST(Callback, OnlyACallerWithTheTokenIsHeard) {
  Callback callback("127.0.0.1");
  const Json token = invitation_of(callback).at("token");
  const Json stale = invitation_of(Callback("127.0.0.1")).at("token");
  std::vector<os::Descriptor> others;
  for (const std::string& line :
       {introduction(stale, "stale"), introduction("", "empty"), introduction(7, "number"),
        introduction(token, std::string(kLongestIntroduction, 'x')),
        std::string("GET / HTTP/1.1")}) {
    others.push_back(say(callback, line));
  }
  others.push_back(os::connect_to("127.0.0.1", port_of(callback)));  // and it says nothing
  const os::Descriptor agent = say(callback, introduction(token, "gpu07"));
  EXPECT_THAT(first_callers(callback), ::testing::ElementsAre("gpu07"));
}

TEST(Callback, ByDefaultItListensOnlyWhereTheNodesSeeSrun) {
  Callback callback("");
  callback.expect_calls_at("");
  EXPECT_FALSE(callback.is_listening());
  callback.expect_calls_at("127.0.0.1");
  EXPECT_THROW(os::connect_to("127.0.0.2", port_of(callback)), os::SocketError);
  callback.expect_calls_at("127.0.0.2");
  const os::Descriptor agent =
      say(callback, introduction(invitation_of(callback).at("token"), "gpu07"), "127.0.0.2");
  EXPECT_THAT(first_callers(callback), ::testing::ElementsAre("gpu07"));
}

TEST(Callback, TakesAnAddressWithAPortThatIsFree) {
  const std::string port = std::to_string(port_of(Callback("127.0.0.1")));
  const Callback callback("127.0.0.1:" + port);
  EXPECT_EQ(std::to_string(port_of(callback)), port);
  EXPECT_EQ(invitation_of(callback).at("host").as_string(), "127.0.0.1");
  EXPECT_THROW(Callback("127.0.0.1:" + port), Error);
  EXPECT_THROW(Callback(":" + port).expect_calls_at("127.0.0.1"), Error);
  for (const char* bad : {"127.0.0.1:", "127.0.0.1:65536", ":http", "a b:1"}) {
    EXPECT_THROW(Callback{bad}, Error) << bad;
  }
}

}  // namespace
}  // namespace ibwarden::verify
