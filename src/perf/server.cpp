#include "ibwarden/os/launcher.hpp"
#include "ibwarden/os/socket.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "link.hpp"

namespace ibwarden::perf {
namespace {

using text::Json;

// Nothing that the client sends is used before it is checked.
class Server {
 public:
  Server(os::Descriptor connection, const Meeting& meeting, std::uint64_t memory_limit,
         const ServerEvents& events)
      : link_(std::move(connection), "client", meeting),
        memory_limit_(memory_limit),
        events_(events),
        session_{os::timestamp(), meeting.version} {}

  Session serve() {
    link_.reporting_errors([&] {
      rdma_cm_ = link_.greet(false).at("rdma_cm").as_bool();
      session_.client = side_from(link_.receive().at("side"));
      device_ = link_.open_device(rdma_cm_);
      session_.server = {os::own_host_name(), device_->info()};
      link_.send(Json::Object{{"side", to_json(session_.server)}});
      while (obey(link_.receive())) {
      }
    });
    return std::move(session_);
  }

 private:
  bool obey(const Json& request) {
    const std::string& verb = request.at("do").as_string();
    if (verb == "connect") {
      connect(request);
    } else if (verb == "run" && endpoint_) {
      run(trial_from(request));
    } else if (verb == "show" && last_trial_) {
      keep(result_from(request.at("result")));
    } else if (verb != "quit") {
      throw Error(fmt::format("the client's request '{:.40}' is unknown or out of turn", verb), "");
    }
    return verb != "quit";
  }

  void connect(const Json& request) {
    const traffic::FlowSpec flow = traffic::flow_spec_from(request.at("flow"));
    const traffic::Address peer = traffic::address_from(request.at("address"));
    if (const std::uint64_t needed = traffic::memory_needed(flow); needed > memory_limit_) {
      throw Error(
          fmt::format("the test needs {} MiB of the server, which allows {} MiB",
                      text::with_commas((needed >> 20) + 1),
                      text::with_commas(memory_limit_ >> 20)),
          "use fewer QPs or smaller messages, or start the server with a larger --max-memory");
    }
    if (rdma_cm_ && flow.transport != traffic::Transport::rc) throw Error("RDMA-CM needs RC", "");
    endpoint_.reset();
    endpoint_.emplace(*device_, flow);
    if (!rdma_cm_) endpoint_->connect(peer);
    const std::uint16_t port = rdma_cm_ ? endpoint_->listen(link_.own_ip()) : 0;
    link_.send(Json::Object{{"address", to_json(endpoint_->address())}, {"rdma_cm_port", port}});
    if (rdma_cm_) endpoint_->accept(peer, link_.watch());
  }

  Trial trial_from(const Json& request) const {
    constexpr std::uint64_t kMost = std::uint64_t{1} << 48;
    const traffic::FlowSpec& flow = endpoint_->spec();
    const Trial trial = {test_from(request.at("test")),
                         flow,
                         {traffic::number_at(request, "bytes", 1, flow.size),
                          traffic::number_at<std::uint64_t>(request, "messages", 1, kMost),
                          std::chrono::nanoseconds(traffic::number_at<std::int64_t>(
                              request, "duration_ns", 0, kMost * 16)),
                          traffic::amount_at(request, "pace")},
                         request.at("both_ways").as_bool()};
    const double pace = trial.extent.messages_per_second;
    if (trial.test.operation != flow.operation || (pace != 0 && (pace < 1e-3 || pace > 1e12))) {
      throw Error("the client's test does not fit its flow, or has a senseless pace", "");
    }
    return trial;
  }

  void run(const Trial& trial) {
    const std::uint32_t size = trial.extent.size;
    const auto stopped = [&] { return link_.has_message(); };
    const std::uint64_t received_before = traffic::messages_received(*endpoint_);
    traffic::reset_echo(*endpoint_, size);
    link_.send(Json::Object{});
    traffic::Throughput sent;
    if (trial.test.latency) {
      if (trial.test.operation != traffic::Operation::read)
        traffic::echo(*endpoint_, size, stopped);
    } else {
      if (trial.both_ways) sent = traffic::transmit(*endpoint_, trial.extent, link_.watch());
      traffic::absorb(*endpoint_, size, stopped);
    }
    if (link_.receive().at("do").as_string() != "stop")
      throw Error("the client spoke out of turn", "");
    link_.send(Json::Object{{"received", traffic::messages_received(*endpoint_) - received_before},
                            {"sent", sent.messages},
                            {"elapsed_ns", sent.elapsed.count()},
                            {"peak", sent.peak_messages_per_second}});
    last_trial_ = trial;
  }

  void keep(Result result) {
    constexpr std::size_t kMostKept = 1000;
    result.conditions.transport = to_string(last_trial_->flow.transport);
    events_.measured(session_, *last_trial_, result);
    last_trial_.reset();
    if (session_.results.size() < kMostKept) session_.results.push_back(std::move(result));
  }

  Link link_;
  std::uint64_t memory_limit_;
  const ServerEvents& events_;
  Session session_;
  bool rdma_cm_ = false;
  std::unique_ptr<traffic::Device> device_;
  std::optional<traffic::Endpoint> endpoint_;
  std::optional<Trial> last_trial_;
};

os::Descriptor await_client(const Meeting& meeting, const ServerEvents& events) try {
  const os::Descriptor listener = os::listen_on(meeting.server, meeting.port);
  events.listening();
  return os::accept_from(listener);
} catch (const os::SocketError& error) {
  if (error.is_unknown_host()) throw unknown_host(meeting, error);
  throw Error(fmt::format("cannot listen on TCP port {}: {}", meeting.port, error.what()),
              "choose another with -p");
}

}  // namespace

Session serve(const Meeting& meeting, std::uint64_t memory_limit, const ServerEvents& events) {
  // A fault of this machine should show now, and not when a client comes.
  if (!meeting.device.for_connection_manager) const traffic::Device trial(meeting.device);
  return Server(await_client(meeting, events), meeting, memory_limit, events).serve();
}

}  // namespace ibwarden::perf
