#include <arpa/inet.h>
#include <sys/socket.h>

#include "ibwarden/os/descriptor.hpp"
#include "monitor_support.hpp"

namespace ibwarden::monitor {
namespace {

constexpr std::size_t kMoreThanSocketsHold = 16'000'000;

HttpReply echo_path(const std::string& path) {
  if (path == "/large") return {.body = {share(std::string(kMoreThanSocketsHold, 'x'))}};
  if (path == "/broken") throw std::logic_error("a fault of ours");
  return {.body = {share("at "), share(path)}};
}

class Caller {
 public:
  Caller(const HttpServer& server, std::string_view bytes)
      : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in to = {AF_INET, htons(server.address().port), {htonl(INADDR_LOOPBACK)}};
    const timeval patience = {.tv_sec = 60};
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to), 0);
    say(bytes);
  }

  void say(std::string_view bytes) {
    send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  void await_reply() {
    char first = 0;
    recv(socket_.get(), &first, 1, MSG_PEEK);
  }
  std::string reply() {
    std::string all;
    std::string part(1 << 16, '\0');
    errno = 0;
    for (ssize_t got = 0; (got = recv(socket_.get(), part.data(), part.size(), 0)) > 0;) {
      all.append(part, 0, got);
    }
    EXPECT_NE(errno, EAGAIN) << "the server neither answered nor hung up";
    return all;
  }

 private:
  os::Descriptor socket_;
};

TEST(Http, AnswersGetAndHeadAndRefusesTheRest) {
  const HttpServer server("0", echo_path);
  EXPECT_TRUE(server.address().is_loopback());
  const auto answer = [&](const std::string& head) {
    return Caller(server, head + "\r\n\r\n").reply();
  };
  EXPECT_THAT(answer("GET /a?x=1 HTTP/1.1"), ::testing::EndsWith("\r\n\r\nat /a"));
  EXPECT_THAT(answer("HEAD /a HTTP/1.0"), HasSubstr("Content-Length: 5\r\n"));
  EXPECT_THAT(answer("HEAD /a HTTP/1.0"), ::testing::EndsWith("\r\n\r\n"));
  EXPECT_THAT(answer("POST /a HTTP/1.1\r\nContent-Length: 99999999999"),
              StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(answer("GET"), Not(HasSubstr("200 OK")));
  EXPECT_THAT(answer("GET /broken HTTP/1.1"), StartsWith("HTTP/1.1 500"));
  EXPECT_THAT(answer("GET /a HTTP/1.1\r\nRange: bytes=1-2"), ::testing::EndsWith("\r\n\r\nat /a"));
}

TEST(Http, RefusesWhatIsTooLongAtOnce) {
  const HttpServer server("0", echo_path, {.idle_asking = 1h});
  EXPECT_THAT(Caller(server, "GET / HTTP/1.1\r\nA: " + std::string(40'000, 'a')).reply(),
              StartsWith("HTTP/1.1 431"));
}

TEST(Http, GivesUpOnARequestThatNeverEnds) {
  const HttpServer server("127.0.0.1:0", echo_path, {.idle_asking = 1s});
  EXPECT_EQ(Caller(server, "GET / HTTP/1.1\r\n").reply(), "");
}

TEST(Http, ServesOthersWhileClientsDawdleOrVanish) {
  const HttpServer server("127.0.0.1:0", echo_path, {.idle_asking = 1h, .connections = 8});
  Caller slow_reader(server, "GET /large HTTP/1.1\r\n\r\n");
  slow_reader.await_reply();
  Caller(server, "GET /large HTTP/1.1\r\n\r\n").await_reply();
  std::vector<Caller> dawdlers;
  dawdlers.reserve(30);
  for (int i = 0; i < 30; ++i) dawdlers.emplace_back(server, i % 2 == 0 ? "" : "GET / HT");
  EXPECT_THAT(Caller(server, "GET /next HTTP/1.1\r\n\r\n").reply(), HasSubstr("at /next"));
  dawdlers.back().say("TP/1.1\r\n\r\n");
  EXPECT_THAT(dawdlers.back().reply(), HasSubstr("200 OK"));
  EXPECT_GT(slow_reader.reply().size(), kMoreThanSocketsHold);
}

TEST(Http, ServesOthersWhileEveryPlaceIsTakenByASlowReader) {
  const HttpServer server("127.0.0.1:0", echo_path, {.idle_receiving = 1h, .connections = 2});
  std::vector<Caller> stalled;
  stalled.reserve(5);
  for (int i = 0; i < 5; ++i) {
    stalled.emplace_back(server, "GET /large HTTP/1.1\r\n\r\n").await_reply();
  }
  EXPECT_THAT(Caller(server, "GET /next HTTP/1.1\r\n\r\n").reply(), HasSubstr("at /next"));
}

TEST(Http, LetsGoOfOldBodiesThatNobodyReads) {
  const HttpServer server("127.0.0.1:0", echo_path, {.bodies_in_flight = 1});
  Caller stalled(server, "GET /large HTTP/1.1\r\n\r\n");
  stalled.await_reply();
  EXPECT_GT(Caller(server, "GET /large HTTP/1.1\r\n\r\n").reply().size(), kMoreThanSocketsHold);
  EXPECT_LT(stalled.reply().size(), kMoreThanSocketsHold);
}

TEST(Http, RefusesABadAddressOrATakenPort) {
  const HttpServer first("127.0.0.1:0", echo_path);
  EXPECT_THAT(error_of([&] { HttpServer(to_string(first.address()), echo_path); }),
              HasSubstr("already in use"));
  for (const char* address :
       {"", "127.0.0.1", ":0", "127.0.0.1:65536", "::1:0", "http://127.0.0.1:0"}) {
    EXPECT_THAT(error_of([&] { HttpServer(address, echo_path); }), HasSubstr("not HOST:PORT"))
        << address;
  }
}

}  // namespace
}  // namespace ibwarden::monitor
