#include <algorithm>

#include "ibwarden/os/launcher.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/os/socket.hpp"
#include "link.hpp"
#include "messages.hpp"

namespace ibwarden::perf {
namespace {

using text::Json;
using traffic::Operation;
using Seconds = std::chrono::duration<double>;

Latency latency_of(const traffic::Histogram& round_trips, Operation operation) {
  const auto shown = [&](traffic::Histogram::Exact time) {
    return time.count() / (operation == Operation::read ? 1000 : 2000);
  };
  return {shown(round_trips.min()),          shown(round_trips.max()),
          shown(round_trips.quantile(0.5)),  shown(round_trips.mean()),
          shown(round_trips.deviation()),    shown(round_trips.quantile(0.99)),
          shown(round_trips.quantile(0.999))};
}

Direction direction_of(const traffic::Throughput& sent) {
  return {static_cast<double>(sent.messages) / std::max(Seconds(sent.elapsed).count(), 1e-9),
          sent.peak_messages_per_second};
}

Trial warm_up_for(Trial trial) {
  trial.extent = {.size = trial.extent.size, .messages = trial.flow.depth};
  return trial;
}

// A fault of this machine should show before anything is asked of the server.
os::Descriptor connect_if_able(const Meeting& meeting) {
  if (!meeting.device.through_rdma_cm) const traffic::Device trial(meeting.device);
  // The server may have been started at the same moment.
  const auto deadline = os::Clock::now() + std::chrono::seconds(3);
  for (;; os::sleep_for(std::chrono::milliseconds(100))) {
    try {
      return os::connect_to(meeting.server, meeting.port);
    } catch (const os::SocketError& error) {
      if (error.is_unknown_host()) throw unknown_host(meeting, error);
      os::throw_if_interrupted();
      if (os::Clock::now() < deadline) continue;
      throw traffic::Fault(
          fmt::format("cannot connect to {} on TCP port {}: {}", meeting.server, meeting.port,
                      error.what()),
          "first start the same command on that host, without the SERVER argument");
    }
  }
}

}  // namespace

Trial usual_trial(Test test) {
  Trial trial = {test, {.operation = test.operation}};
  trial.extent.messages = test == Test{Operation::write, false} ? 5000 : 1000;
  if (test.latency) {
    trial.flow.size = 2;
    trial.flow.depth = traffic::kEchoDepth;
    trial.flow.chain = 1;
    trial.flow.inline_size = test.operation == Operation::read ? 0 : 220;
  }
  trial.extent.size = trial.flow.size;
  return trial;
}

Trial fitted_to_iwarp(Trial trial) {
  constexpr std::uint64_t kNotYetReplaced = 16;  // receives are posted again in batches
  traffic::FlowSpec& flow = trial.flow;
  if (trial.test.latency || !traffic::consumes_receives(flow)) return trial;
  const std::uint64_t needed = (trial.extent.messages + (trial.warms_up ? flow.depth : 0)) *
                                   (flow.shared_receive_queue ? flow.queue_pairs : 1) +
                               kNotYetReplaced;
  if (trial.extent.duration.count() != 0 || needed > traffic::kDeepestQueue) {
    throw Error("on iWARP this test needs a receive posted for every message",
                "give a smaller -n and no -D, or measure writes or reads without --check");
  }
  flow.receive_depth = std::max(flow.receive_depth, static_cast<std::uint32_t>(needed));
  return trial;
}

class Client::State {
 public:
  explicit State(const Meeting& meeting)
      : link_(connect_if_able(meeting), "server", meeting),
        rdma_cm_(meeting.device.through_rdma_cm),
        session_{os::timestamp(), meeting.version} {
    link_.reporting_errors([&] {
      link_.greet(rdma_cm_);
      device_ = link_.open_device(rdma_cm_);
      session_.client = {os::own_host_name(), device_->info()};
      link_.send(text::encode(Introduction{session_.client}));
      session_.server = text::decode<Introduction>(link_.receive()).side;
    });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { link_.send(Json::Object{{"do", "quit"}}); }

  const Session& session() const { return session_; }

  Result run(const Trial& wanted) {
    return link_.reporting_errors([&] {
      const Trial trial = device_->info().iwarp ? fitted_to_iwarp(wanted) : wanted;
      if (!endpoint_ || trial.flow != flow_) connect(trial);
      if (trial.warms_up && !trial.test.latency) measure(warm_up_for(trial));
      const Result result = measure(trial);
      link_.send(text::encode(ShowRequest{result}));
      return result;
    });
  }

 private:
  void connect(const Trial& trial) {
    const traffic::FlowSpec& flow = trial.flow;
    endpoint_.reset();
    endpoint_.emplace(*device_, flow);
    flow_ = flow;
    link_.send(text::encode(ConnectRequest{flow, endpoint_->address()}));
    const auto [peer, port] = text::decode<ConnectAnswer>(link_.receive());
    if (!rdma_cm_) return endpoint_->connect(peer);
    endpoint_->dial(peer, {link_.own_ip(), link_.peer_ip(), port, !trial.class_given},
                    link_.watch());
  }

  Result measure(const Trial& trial) {
    const traffic::Extent& extent = trial.extent;
    const std::uint64_t received_before = traffic::messages_received(*endpoint_);
    traffic::reset_echo(*endpoint_, extent.size);
    link_.send(text::encode(trial));
    link_.receive();
    Result result = {{trial.test, extent.size, to_string(flow_.transport), flow_.queue_pairs,
                      trial.both_ways, extent.messages_per_second > 0, flow_.checked, flow_.events},
                     endpoint_->spec().mtu};
    if (trial.test.latency) {
      const traffic::Histogram trips = traffic::time_round_trips(*endpoint_, extent, link_.watch());
      result.iterations = trips.count();
      result.messages_per_second = 1 / std::max(Seconds(trips.mean()).count(), 1e-9);
      result.latency = latency_of(trips, trial.test.operation);
      stop(trial);
      return result;
    }
    const traffic::Throughput own = traffic::transmit(*endpoint_, extent, link_.watch());
    const StopAnswer theirs = stop(trial);
    const std::uint64_t sent = own.messages + theirs.sent.messages;
    result.iterations = own.messages;
    result.messages_per_second =
        static_cast<double>(sent) / Seconds(std::max(own.elapsed, theirs.sent.elapsed)).count();
    result.peak_messages_per_second =
        own.peak_messages_per_second + theirs.sent.peak_messages_per_second;
    if (trial.both_ways) {
      result.from_client = direction_of(own);
      result.from_server = direction_of(theirs.sent);
    }
    if (flow_.operation == Operation::send && flow_.transport != traffic::Transport::rc) {
      const std::uint64_t received =
          theirs.received + traffic::messages_received(*endpoint_) - received_before;
      result.lost = sent - std::min(sent, received);
    }
    return result;
  }

  // The server may still be sending.
  StopAnswer stop(const Trial& trial) {
    link_.send(Json::Object{{"do", "stop"}});
    if (trial.both_ways) {
      traffic::absorb(*endpoint_, trial.extent.size, [&] { return link_.has_message(); });
    }
    return text::decode<StopAnswer>(link_.receive());
  }

  Link link_;
  bool rdma_cm_;
  Session session_;
  std::unique_ptr<traffic::Device> device_;
  std::optional<traffic::Endpoint> endpoint_;
  traffic::FlowSpec flow_;
};

Client::Client(const Meeting& meeting) : state_(std::make_unique<State>(meeting)) {}
Client::~Client() = default;

const Session& Client::session() const { return state_->session(); }
Result Client::run(const Trial& trial) { return state_->run(trial); }

}  // namespace ibwarden::perf
