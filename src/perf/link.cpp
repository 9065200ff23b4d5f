#include "link.hpp"

#include <utility>

#include "ibwarden/os/signals.hpp"
#include "ibwarden/os/socket.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::perf {
namespace {

using text::Json;

// Enough for the address of the most queue pairs that a flow may have.
constexpr std::size_t kLongestLine = std::size_t{256} << 10;

Error stranger(const std::string& peer) {
  return {peer + " does not speak as 'ibwarden perf' does",
          "run ibwarden at both ends; it cannot talk to perftest's programs"};
}

}  // namespace

Error unknown_host(const Meeting& meeting, const os::SocketError& error) {
  return {fmt::format("cannot resolve '{}': {}", meeting.server, error.what()),
          "check the name, or give an IP address"};
}

Link::Link(os::Descriptor connection, std::string_view role, const Meeting& meeting)
    : connection_(std::move(connection)),
      channel_({connection_.get(), connection_.get(), kLongestLine}),
      meeting_(meeting),
      own_ip_(os::own_address(connection_).ip),
      peer_ip_(os::peer_address(connection_).ip),
      peer_(fmt::format("the {} at {}", role, peer_ip_)) {}

// A peer that does not read the message is found to be gone or silent when its answer is awaited.
void Link::send(const Json& message) {
  channel_.send(message, os::Clock::now() + meeting_.patience);
}

Json Link::receive() {
  while (!has_message()) os::wait_for_input({connection_.get()}, text::MessageChannel::kHeartbeat);
  return *std::exchange(message_, std::nullopt);
}

bool Link::has_message() {
  constexpr int kMostLinesAtOnce = 64;
  os::throw_if_interrupted();
  const auto now = os::Clock::now();
  channel_.keep_alive(now);
  for (int taken = 0; !message_ && taken < kMostLinesAtOnce; ++taken) {
    auto heard = channel_.receive();
    if (!heard) break;
    // A stranger cannot hold the server by trickling line ends.
    if (greeted_) last_line_ = now;
    take(std::move(*heard));
  }
  if (message_) {
    last_line_ = now;
    return true;
  }
  const bool silent = now - last_line_ > meeting_.patience;
  const os::LineChannel& lines = channel_.lines();
  if (!silent && !lines.ended()) return false;
  broken_ = true;
  if (lines.overflowed() || (!greeted_ && !lines.unfinished().empty())) throw stranger(peer_);
  if (!silent)
    throw traffic::Fault(peer_ + " closed the connection", "it has died, or was stopped");
  throw traffic::Fault(
      fmt::format("{} hung: it was silent for {}", peer_, text::format_duration(meeting_.patience)),
      "look at that host; if it is only slow, give a longer --timeout");
}

void Link::take(text::MessageChannel::Heard heard) {
  using Kind = text::MessageChannel::Heard::Kind;
  if (heard.kind == Kind::heartbeat) return;
  if (heard.kind != Kind::message) throw stranger(peer_);
  message_ = std::move(heard.message);
  if (!heard.problem) return;
  broken_ = true;
  const std::string cause = fmt::format("{} says: {:.400}", peer_, heard.problem->cause);
  const std::string remedy = heard.problem->remedy.substr(0, 400);
  if (message_->at("fault").as_bool()) throw traffic::Fault(cause, remedy);
  throw Error(cause, remedy);
}

Json Link::greet(bool rdma_cm) {
  send(Json::Object{{"ibwarden_perf", meeting_.version}, {"rdma_cm", rdma_cm}});
  Json greeting = receive();
  const Json* version = greeting.find("ibwarden_perf");
  if (version == nullptr) throw stranger(peer_);
  if (version->as_string() != meeting_.version) {
    throw Error(fmt::format("{} has ibwarden {:.40}, and this is version {}", peer_,
                            version->as_string(), meeting_.version),
                "install the same version at both ends");
  }
  greeted_ = true;
  return greeting;
}

std::unique_ptr<traffic::Device> Link::open_device(bool rdma_cm) const {
  traffic::DeviceChoice choice = meeting_.device;
  choice.through_rdma_cm = false;
  if (rdma_cm) choice = traffic::device_with_address(own_ip_);
  if (!meeting_.device.name.empty() && choice.name != meeting_.device.name) {
    throw Error(fmt::format("{} is an address of {}, not of {}", own_ip_, choice.name,
                            meeting_.device.name),
                "for RDMA-CM, give as SERVER an address that the chosen device has or can reach");
  }
  auto device = std::make_unique<traffic::Device>(choice);
  device->pin_to_numa_node();
  return device;
}

void Link::report(const Error& error) {
  if (std::exchange(broken_, true)) return;
  Json::Object message = text::problem_message(error);
  message.emplace_back("fault", dynamic_cast<const traffic::Fault*>(&error) != nullptr);
  send(message);
}

}  // namespace ibwarden::perf
