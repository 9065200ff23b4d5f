#include "ibwarden/os/launcher.hpp"
#include "ibwarden/os/socket.hpp"
#include "ibwarden/text/strings.hpp"
#include "link.hpp"
#include "messages.hpp"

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
      session_.client = text::decode<Introduction>(link_.receive()).side;
      device_ = link_.open_device(rdma_cm_);
      session_.server = {os::own_host_name(), device_->info()};
      link_.send(text::encode(Introduction{session_.server}));
      while (obey(link_.receive())) {
      }
    });
    return std::move(session_);
  }

 private:
  bool obey(const Json& request) {
    const std::string& verb = request.at("do").as_string();
    if (verb == "connect") {
      connect(text::decode<ConnectRequest>(request));
    } else if (verb == "run" && endpoint_) {
      Trial trial = {.flow = endpoint_->spec()};
      text::decode_into(request, trial);
      run(trial);
    } else if (verb == "show" && last_trial_) {
      keep(text::decode<ShowRequest>(request).result);
    } else if (verb != "quit") {
      throw Error(fmt::format("the client's request '{:.40}' is unknown or out of turn", verb), "");
    }
    return verb != "quit";
  }

  void connect(const ConnectRequest& request) {
    const traffic::FlowSpec& flow = request.flow;
    const traffic::Address& peer = request.address;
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
    link_.send(text::encode(ConnectAnswer{endpoint_->address(), port}));
    if (rdma_cm_) endpoint_->accept(peer, link_.watch());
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
      throw Error("the client sent another request before it stopped the test", "");
    const std::uint64_t received = traffic::messages_received(*endpoint_) - received_before;
    link_.send(text::encode(StopAnswer{received, sent}));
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
  if (!meeting.device.through_rdma_cm) const traffic::Device trial(meeting.device);
  return Server(await_client(meeting, events), meeting, memory_limit, events).serve();
}

}  // namespace ibwarden::perf
