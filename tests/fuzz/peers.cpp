// verify's agent and both ends of perf on the null device, with the input as all that the other
// end says. The sockets are this process's own, on loopback.
#include "ibwarden/perf/peers.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>

#include <cstdlib>
#include <thread>

#include "ibwarden/monitor/times.hpp"
#include "ibwarden/os/descriptor.hpp"
#include "ibwarden/perf/columns.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "ibwarden/verify/experiment.hpp"
#include "monitor/history/format.hpp"
#include "perf/link.hpp"
#include "perf/messages.hpp"
#include "target.hpp"

namespace ibwarden::fuzz {
namespace {

using text::Json;

const traffic::FlowSpec kFlow = {.size = 64, .depth = 16, .receive_depth = 16};
const traffic::Address kAddress = {
    .lid = Lid{2}, .mtu = 4096, .reads_accepted = 16, .queue_pairs = {7}};
const perf::Side kSide = {"peer", {.device = "null1", .port = 1, .mtu = 4096}};
const perf::Test kTest = {traffic::Operation::write, false};

std::string lines(const std::vector<Json::Object>& messages) {
  std::string all;
  for (const Json::Object& message : messages) all += to_string(message) + "\n";
  return all;
}

void be_agent(const std::string& input) {
  const os::Descriptor requests(open(as_file(input).c_str(), O_RDONLY));
  const os::Descriptor answers(open("/dev/null", O_WRONLY));
  dup2(requests.get(), STDIN_FILENO);
  dup2(answers.get(), STDOUT_FILENO);
  unsetenv("SLURMD_NODENAME");  // so that a "call" is read, and calls nobody
  verify::serve_as_agent("1");
}

// The same request for the sending ends on two adapters, and the receiving ends on one of them.
Json::Object on_each(const Json::Object& request) {
  Json::Array requests;
  for (const auto& [adapter, receives] : {std::pair{0, false}, {1, false}, {1, true}}) {
    Json::Object addressed = request;
    addressed.insert(addressed.end(), {{"adapter", adapter}, {"receives", receives}});
    requests.emplace_back(std::move(addressed));
  }
  return {{"do", "each"}, {"requests", std::move(requests)}};
}

Seeds agent_seeds() {
  const Json::Object role = {{"pace", 1000}, {"class", 0}, {"probe", false}, {"victim", false}};
  const Json::Array adapters = {Json::Object{{"device", "null0"}, {"port", 1}},
                                Json::Object{{"device", "0x0002c90300000011"}, {"port", Json()}},
                                Json::Object{{"device", "mlx5_0"}, {"port", Json()}}};
  const std::string connected =
      lines({{{"do", "open"},
              {"adapters", adapters},
              {"every_port", true},
              {"gid_index", Json()},
              {"pkey_index", 0},
              {"rdma_cm", false},
              {"patience_ns", 1'000'000'000},
              {"patience_in_work_ns", 1'000'000'000},
              {"events", false}},
             {{"do", "clock"}},
             on_each({{"do", "prepare"},
                      {"flows", Json::Array{to_json(kFlow)}},
                      {"roles", Json::Array{role}},
                      {"partition", Json()}}),
             on_each({{"do", "connect"}, {"peers", Json::Array{to_json(kAddress)}}})});
  return {connected + lines({on_each({{"do", "flow"}}), on_each({{"do", "stalls"}}),
                             on_each({{"do", "listen"}})}),
          connected + lines({on_each({{"do", "watch"}, {"time_ns", 1000}}),
                             on_each({{"do", "run"},
                                      {"start_ns", 0},
                                      {"lead_ns", 1000},
                                      {"interval_ns", 1000},
                                      {"intervals", 2}}),
                             on_each({{"do", "prepare"},
                                      {"flows", Json::Array{}},
                                      {"roles", Json::Array{}},
                                      {"partition", 0x30}})}),
          lines({{{"do", "call"},
                  {"host", "127.0.0.1"},
                  {"port", 1},
                  {"token", "0123"},
                  {"patience_ns", 1000}}})};
}

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

struct Listener {
  Listener() {
    socklen_t size = sizeof address;
    require(bind(socket.get(), generic(address), size) == 0 && listen(socket.get(), 1) == 0 &&
                getsockname(socket.get(), generic(address), &size) == 0,
            "loopback has a free port");
  }

  perf::Meeting meeting() const {
    return {"127.0.0.1", ntohs(address.sin_port), {"null0"}, "1", std::chrono::seconds(1)};
  }

  os::Descriptor socket{::socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

// Closing then resets the connection, which leaves no port in TIME_WAIT.
void say_all(const os::Descriptor& connection, const std::string& input) {
  const linger at_once = {1, 0};
  setsockopt(connection.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  send(connection.get(), input.data(), input.size(), MSG_DONTWAIT);
  shutdown(connection.get(), SHUT_WR);
}

void be_perf_server(const std::string& input) {
  Listener place;
  place.socket.close();
  const os::Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
  const auto call = [&] {
    // libFuzzer's timer may interrupt the call, which does not stop the connection.
    require(
        connect(client.get(), generic(place.address), sizeof place.address) == 0 || errno == EINTR,
        "the server listens");
    say_all(client, input);
  };
  const auto show = [](const auto& session, const auto& trial, const auto& result) {
    perf::heading(session, trial, result, false);
    perf::row(trial, result, false);
  };
  perf::serve(place.meeting(), std::uint64_t{16} << 20, {call, show});
}

void be_perf_client(const std::string& input) {
  static const Listener listener;
  os::Descriptor server;
  const std::jthread answering([&] {
    server = os::Descriptor(
        static_cast<int>(TEMP_FAILURE_RETRY(accept(listener.socket.get(), nullptr, nullptr))));
    say_all(server, input);
  });
  perf::Client client(listener.meeting());
  const perf::Trial trial = {kTest, kFlow, {.size = kFlow.size, .messages = 32}};
  const perf::Result result = client.run(trial);
  perf::heading(client.session(), trial, result, true);
  perf::row(trial, result, true);
}

// Only a client's words have "do" in them.
void be_perf_peer(const std::string& input) {
  (input.find("\"do\"") != std::string::npos ? be_perf_server : be_perf_client)(input);
}

Seeds perf_seeds() {
  const Json::Object greeting = {{"ibwarden_perf", "1"}, {"rdma_cm", false}};
  const Json::Object side = {{"side", text::encode(kSide)}};
  const perf::Result result = {{kTest, kFlow.size, "RC", 1}, 4096};
  return {lines({greeting,
                 side,
                 {{"do", "connect"}, {"flow", to_json(kFlow)}, {"address", to_json(kAddress)}},
                 {{"do", "run"},
                  {"test", to_string(kTest)},
                  {"bytes", kFlow.size},
                  {"messages", 32},
                  {"duration_ns", 0},
                  {"pace", 0},
                  {"both_ways", true}},
                 {{"do", "stop"}},
                 {{"do", "show"}, {"result", text::encode(result)}},
                 {{"do", "quit"}}}),
          lines({greeting,
                 side,
                 {{"address", to_json(kAddress)}, {"rdma_cm_port", 0}},
                 {},
                 {{"received", 0}, {"sent", 0}, {"elapsed_ns", 1000}, {"peak", 0}}})};
}

// What watch reads: the times and packed numbers of its history.
void be_monitor(const std::string& input) {
  if (const auto time = monitor::parse_time(input, monitor::time_now())) monitor::local_time(*time);
  monitor::UsageBlock sum;
  monitor::add_packed(input, sum);
  monitor::unpack_counters(input);
}

Seeds monitor_seeds() {
  return {"2026-01-31T03:00:00+01:00", "yesterday 03:00", "2d ago",
          monitor::pack(monitor::UsageBlock{{{.watched_ms = 300'000, .sent_words = 1 << 30}}})};
}

}  // namespace

std::vector<Target> peer_targets() {
  return {{"agent", be_agent, agent_seeds},
          {"perf", be_perf_peer, perf_seeds},
          {"monitor", be_monitor, monitor_seeds}};
}

}  // namespace ibwarden::fuzz
