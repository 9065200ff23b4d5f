#include "control.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdlib>

#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/message_channel.hpp"

namespace ibwarden::lab {
namespace {

using namespace std::chrono_literals;
using text::Json;

constexpr std::size_t kLongestMessage = 1 << 20;
constexpr auto kPatience = 5s;

// Binds or connects. The path goes through /proc, since an address has room for only 107 bytes.
os::Descriptor control_socket(const std::string& folder,
                              int (*attach)(int, const sockaddr*, socklen_t)) {
  const os::Descriptor place(open(folder.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(&address.sun_path[0], "/proc/self/fd/{}/control", place.get());
  os::Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (attach(end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return {};
  return end;
}

text::MessageChannel channel_over(const os::Descriptor& socket) {
  return text::MessageChannel(os::LineChannel(socket.get(), socket.get(), kLongestMessage));
}

// Throws the peer's problem, if that is what it sent.
std::optional<Json> receive(text::MessageChannel& channel, os::Clock::time_point deadline) {
  while (os::Clock::now() < deadline) {
    if (const auto heard = channel.receive()) {
      if (heard->problem) throw Error({*heard->problem});
      return heard->message;
    }
    if (channel.lines().ended()) break;
    os::wait_for_input({channel.lines().input()}, 100ms);
    os::throw_if_interrupted();
  }
  return std::nullopt;
}

}  // namespace

Control::Control(const std::string& folder) : socket_(control_socket(folder, ::bind)) {
  if (!socket_ || listen(socket_.get(), SOMAXCONN) != 0) {
    throw file_error(folder + "/control", "create", errno);
  }
}

void Control::serve(std::chrono::nanoseconds timeout,
                    const std::function<std::string(const Injection&)>& carry_out) const {
  if (!os::wait_for_input({socket_.get()}, timeout)) return;
  const os::Descriptor peer(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!peer) return;
  text::MessageChannel channel = channel_over(peer);
  Json::Object answer;
  try {
    const auto request = receive(channel, os::Clock::now() + kPatience);
    if (!request) return;
    answer = {
        {"done", carry_out({static_cast<Fault>(request->at("fault").as_unsigned()),
                            request->at("what").as_string(),
                            static_cast<std::uint16_t>(request->at("errors").as_unsigned())})}};
  } catch (const Error& error) {
    answer = text::problem_message(error);
  }
  channel.send(answer, os::Clock::now() + kPatience);
}

std::string inject(const Injection& injection) {
  const char* const folder = std::getenv(kLabVariable);
  const os::Descriptor lab =
      folder == nullptr ? os::Descriptor() : control_socket(folder, ::connect);
  if (!lab) {
    throw Error("inject works only on a twin, and this is not inside 'ibwarden lab'",
                "start one with 'ibwarden lab FILE -- bash'");
  }
  text::MessageChannel channel = channel_over(lab);
  const Json request = Json::Object{{"fault", static_cast<unsigned>(injection.fault)},
                                    {"what", injection.what},
                                    {"errors", injection.errors}};
  channel.send(request, os::Clock::now() + kPatience);
  const auto answer = receive(channel, os::Clock::time_point::max());
  if (!answer) throw Error("the lab ended before it answered", "start it again");
  return answer->at("done").as_string();
}

}  // namespace ibwarden::lab
