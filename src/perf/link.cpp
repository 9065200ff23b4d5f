#include "link.hpp"

#include <utility>

#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/units.hpp"
#include "socket.hpp"

namespace ibwarden::perf {
namespace {

using text::Json;

// Enough for the address of the most queue pairs that a flow may have.
constexpr std::size_t kLongestLine = std::size_t{256} << 10;
constexpr std::chrono::milliseconds kSignOfLife{500};

Error stranger(const std::string& peer) {
  return {peer + " does not speak as 'ibwarden perf' does",
          "run ibwarden at both ends; it cannot talk to perftest's programs"};
}

}  // namespace

Link::Link(os::Descriptor connection, std::string_view role, const Meeting& meeting)
    : connection_(std::move(connection)),
      channel_(connection_.get(), connection_.get(), kLongestLine),
      meeting_(meeting),
      own_ip_(perf::own_ip(connection_)),
      peer_ip_(perf::peer_ip(connection_)),
      peer_(fmt::format("the {} at {}", role, peer_ip_)) {}

// A peer that does not take it is found to be gone or silent when its answer is awaited.
void Link::send(const Json& message) {
  last_said_ = os::Clock::now();
  channel_.send(to_string(message), last_said_ + meeting_.patience);
}

Json Link::receive() {
  while (!has_message()) os::wait_for_input({connection_.get()}, kSignOfLife);
  return *std::exchange(message_, std::nullopt);
}

bool Link::has_message() {
  constexpr int kMostLinesAtOnce = 64;
  os::throw_if_interrupted();
  const auto now = os::Clock::now();
  if (now - last_said_ >= kSignOfLife) {
    channel_.send("", now);
    last_said_ = now;
  }
  for (int lines = 0; !message_ && lines < kMostLinesAtOnce; ++lines) {
    const auto line = channel_.receive();
    if (!line) break;
    // A stranger cannot hold the server by trickling line ends.
    if (greeted_) last_line_ = now;
    if (!line->empty()) take(*line);
  }
  if (message_) {
    last_line_ = now;
    return true;
  }
  const bool silent = now - last_line_ > meeting_.patience;
  if (!silent && !channel_.ended()) return false;
  broken_ = true;
  if (channel_.overflowed() || (!greeted_ && !channel_.unfinished().empty())) throw stranger(peer_);
  if (!silent)
    throw traffic::Fault(peer_ + " closed the connection", "it has died, or was stopped");
  throw traffic::Fault(
      fmt::format("{} hung: it was silent for {}", peer_, text::format_duration(meeting_.patience)),
      "look at that host; if it is only slow, give a longer --timeout");
}

void Link::take(const std::string& line) {
  try {
    message_ = text::parse_json(line, {});
    if (message_->find("error") == nullptr) return;
  } catch (const Error&) {
    throw stranger(peer_);
  }
  broken_ = true;
  const std::string cause =
      fmt::format("{} says: {:.400}", peer_, message_->at("error").as_string());
  const std::string remedy = message_->at("remedy").as_string().substr(0, 400);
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
                "install one version at both ends");
  }
  greeted_ = true;
  return greeting;
}

std::unique_ptr<traffic::Device> Link::open_device(bool rdma_cm) const {
  traffic::DeviceChoice choice = meeting_.device;
  choice.for_connection_manager = false;
  if (rdma_cm) choice = traffic::device_with_address(own_ip_);
  if (!meeting_.device.name.empty() && choice.name != meeting_.device.name) {
    throw Error(fmt::format("{} is an address of {}, not of {}", own_ip_, choice.name,
                            meeting_.device.name),
                "for RDMA-CM, name the server by an address that the wanted device has or reaches");
  }
  auto device = std::make_unique<traffic::Device>(choice);
  device->pin_to_numa_node();
  return device;
}

void Link::report(const Error& error) {
  if (std::exchange(broken_, true)) return;
  const Problem& problem = error.problems().front();
  send(Json::Object{{"error", problem.cause},
                    {"remedy", problem.remedy},
                    {"fault", dynamic_cast<const traffic::Fault*>(&error) != nullptr}});
}

}  // namespace ibwarden::perf
