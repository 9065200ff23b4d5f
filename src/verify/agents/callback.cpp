#include "callback.hpp"

#include <sys/random.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "ibwarden/os/launcher.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "protocol.hpp"

namespace ibwarden::verify {
namespace {

os::SocketAddress parse_callback(const std::string& address) {
  if (os::is_ip_address(address)) return {address};
  const std::size_t colon = address.ends_with(']') ? std::string::npos : address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!host.empty()) os::check_host_name(host);
  if (colon == std::string::npos) return {host};
  const auto port = text::parse_unsigned(address.substr(colon + 1));
  if (port && *port <= UINT16_MAX) return {host, static_cast<std::uint16_t>(*port)};
  throw Error(fmt::format("'{:.300}' is not HOST, HOST:PORT or :PORT", address),
              "give an address of this host that the nodes can reach");
}

std::string new_token() {
  std::array<std::uint64_t, 2> bits{};
  if (getrandom(bits.data(), sizeof bits, 0) != static_cast<ssize_t>(sizeof bits)) {
    throw file_error("", "get random bytes", errno);
  }
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

// Compares in constant time, so that timing does not reveal how much of a guess was right.
bool is_same_secret(std::string_view one, std::string_view other) {
  if (one.size() != other.size()) return false;
  unsigned differences = 0;
  for (std::size_t i = 0; i < one.size(); ++i) differences |= one[i] ^ other[i];
  return differences == 0;
}

std::string set_by_srun(const char* name) {
  if (const char* value = std::getenv(name)) return value;
  throw Error(fmt::format("{} is not set", name),
              "only an agent that srun has started can connect back to the coordinator");
}

// Thousands call at once, which may overflow the listener's queue. And the coordinator may only now
// be learning at which of its addresses this node calls.
os::Descriptor connect_patiently(const os::SocketAddress& address) {
  for (int attempts_left = 2;; --attempts_left) {
    try {
      return os::connect_to(address.ip, address.port);
    } catch (const os::SocketError& error) {
      if (attempts_left == 0) {
        throw Error(fmt::format("cannot connect to the coordinator at {}: {}", to_string(address),
                                error.what()),
                    "give --callback an address and a port that the nodes can reach");
      }
    }
    os::sleep_for(std::chrono::seconds(1));
  }
}

}  // namespace

Callback::Callback(const std::string& address)
    : address_(parse_callback(address)), token_(new_token()) {
  // A host's own name often resolves to loopback there, and to its real address elsewhere.
  if (!address_.ip.empty()) listen_on(os::is_ip_address(address_.ip) ? address_.ip : "");
}

void Callback::expect_calls_at(const std::string& ip) {
  if (!address_.ip.empty() || expected_at_.size() == kMostAddresses) return;
  if (!os::is_ip_address(ip) || !expected_at_.insert(ip).second) return;
  try {
    listen_on(ip);
  } catch (const Error&) {
    if (!is_listening()) throw;  // otherwise only the nodes that call there fail, and say so
  }
}

void Callback::listen_on(const std::string& ip) try {
  address_.port = os::own_address(listeners_.emplace_back(os::listen_on(ip, address_.port))).port;
} catch (const os::SocketError& error) {
  throw Error(fmt::format("cannot listen for agents at {}: {}",
                          to_string(os::SocketAddress{ip, address_.port}), error.what()),
              "give --callback an address of this host, either with a free port or without a port");
}

text::Json::Object Callback::invitation(std::chrono::nanoseconds patience) const {
  return {{"do", "call"},
          {"host", address_.ip},
          {"port", address_.port},
          {"token", token_},
          {"patience_ns", patience.count()}};
}

std::vector<Callback::Caller> Callback::answer() {
  constexpr std::chrono::seconds kToIntroduce{5};
  for (const os::Descriptor& listener : listeners_) {
    while (strangers_.size() < kMostStrangers) {
      os::Descriptor socket = os::accept_waiting(listener);
      if (!socket) break;
      const os::LineChannel channel(socket.get(), -1, kLongestIntroduction);
      strangers_.push_back({std::move(socket), channel});
    }
  }
  std::vector<Caller> callers;
  for (auto stranger = strangers_.begin(); stranger != strangers_.end();) {
    const auto line = stranger->channel.receive();
    if (auto node = line ? node_in(*line) : std::nullopt) {
      callers.push_back({std::move(*node), std::move(stranger->socket)});
    }
    const bool is_done =
        line || stranger->channel.ended() || os::Clock::now() - stranger->came > kToIntroduce;
    stranger = is_done ? strangers_.erase(stranger) : std::next(stranger);
  }
  return callers;
}

std::vector<int> Callback::inputs() const {
  std::vector<int> all;
  for (const os::Descriptor& listener : listeners_) {
    if (strangers_.size() < kMostStrangers) all.push_back(listener.get());
  }
  for (const Stranger& stranger : strangers_) all.push_back(stranger.socket.get());
  return all;
}

std::optional<std::string> Callback::node_in(const std::string& introduction) const try {
  const text::Json said = text::parse_json(introduction, {});
  if (!is_same_secret(said.at("token").as_string(), token_)) return std::nullopt;
  return said.at("node").as_string();
} catch (const Error&) {
  return std::nullopt;
}

os::Descriptor call_back(const text::Json& invitation) {
  const auto patience = short_time_at(invitation, "patience_ns");
  os::SocketAddress address = {invitation.at("host").as_string(),
                               traffic::number_at<std::uint16_t>(invitation, "port", 1)};
  const text::Json introduction = text::Json::Object{{"token", invitation.at("token").as_string()},
                                                     {"node", set_by_srun("SLURMD_NODENAME")}};
  if (address.ip.empty()) address.ip = set_by_srun("SLURM_LAUNCH_NODE_IPADDR");
  os::Descriptor socket = connect_patiently(address);
  os::LineChannel(-1, socket.get(), 0).send(to_string(introduction), os::Clock::now() + patience);
  if (!os::wait_for_input({socket.get()}, patience)) socket.close();
  return socket;
}

}  // namespace ibwarden::verify
