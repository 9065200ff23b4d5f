// Preloaded into ibsim, for what managers do on hardware and not on the simulator.
//
// A standby OpenSM that outranks the master asks for its place with a trap, and its next sweep
// waits for the reply. ibsim drops that reply, and nothing on it ever times out, so the manager
// hangs on becoming master. This hands each trap back as timed out, as the kernel would.
//
// A standby's poll is lost in the same way if it reaches the master just as that is killed. This
// hands back each SMInfo request that has had no reply for a second.
//
// ibsim also hands a lost request back at once, where hardware is silent until the timeout. With
// SILENT_TO_CLIENT=N it says nothing to its client N. The managers need to be told, and come first.

#include <arpa/inet.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>

namespace {

// ibsim's struct sim_request.
constexpr std::size_t kRequestSize = 288;
constexpr std::size_t kStatusOffset = 16;
constexpr std::size_t kMadOffset = 32;
constexpr std::size_t kClientOffset = kMadOffset + 9;  // in the transaction id
constexpr unsigned char kSubnetManagementByLid = 0x01;
constexpr unsigned char kTrapMethod = 0x05;
constexpr unsigned char kGetMethod = 0x01;
constexpr unsigned char kSmInfo = 0x20;

using Packet = std::array<unsigned char, kRequestSize>;
using Clock = std::chrono::steady_clock;

// By the client's descriptor, and its half of the transaction id.
std::map<std::pair<int, std::uint32_t>, std::pair<Clock::time_point, Packet>> polls;

std::uint32_t transaction_of(const unsigned char* packet) {
  std::uint32_t id = 0;
  std::memcpy(&id, packet + kMadOffset + 12, sizeof id);
  return id;
}

void time_out(int fd, Packet packet) {
  const std::uint32_t status = htonl(ETIMEDOUT);
  std::memcpy(&packet[kStatusOffset], &status, sizeof status);
  [[maybe_unused]] const ssize_t ignored = write(fd, packet.data(), packet.size());
}

void time_out_lost_polls() {
  for (auto poll = polls.begin(); poll != polls.end();) {
    const auto due = poll++;
    if (Clock::now() - due->second.first < std::chrono::seconds(1)) continue;
    const auto lost = polls.extract(due);
    time_out(lost.key().first, lost.mapped().second);
  }
}

}  // namespace

extern "C" ssize_t read(int fd, void* buf, size_t nbytes) {
  static auto* const real_read = reinterpret_cast<decltype(read)*>(dlsym(RTLD_NEXT, "read"));
  const ssize_t got = real_read(fd, buf, nbytes);
  if (got != kRequestSize) return got;
  Packet packet{};
  std::memcpy(packet.data(), buf, packet.size());
  const unsigned char method = packet[kMadOffset + 3];
  if (packet[kMadOffset + 1] == kSubnetManagementByLid && method == kTrapMethod) {
    time_out(fd, packet);
  }
  time_out_lost_polls();
  if (method == kGetMethod && packet[kMadOffset + 16] == 0 && packet[kMadOffset + 17] == kSmInfo) {
    polls[{fd, transaction_of(packet.data())}] = {Clock::now(), packet};
  }
  return got;
}

extern "C" ssize_t write(int fd, const void* buf, size_t n) {
  static auto* const real_write = reinterpret_cast<decltype(write)*>(dlsym(RTLD_NEXT, "write"));
  static const char* const client = std::getenv("SILENT_TO_CLIENT");
  const auto* packet = static_cast<const unsigned char*>(buf);
  const bool is_a_request =
      n == kRequestSize && packet[kMadOffset + 3] == kGetMethod && packet[kStatusOffset + 3] == 0;
  if (n == kRequestSize && !is_a_request) polls.erase({fd, transaction_of(packet)});
  if (client != nullptr && n == kRequestSize && packet[kStatusOffset + 3] == ETIMEDOUT &&
      packet[kClientOffset] == std::strtol(client, nullptr, 10)) {
    return static_cast<ssize_t>(n);
  }
  return real_write(fd, buf, n);
}
