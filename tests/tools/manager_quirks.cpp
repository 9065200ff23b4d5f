// Preloaded into ibsim, for what managers do on hardware and not on the simulator.
//
// A standby OpenSM that outranks the master asks for its place with a trap, and its next sweep
// waits for the reply. ibsim drops that reply, and nothing on it ever times out, so the manager
// hangs on becoming master. This hands each trap back as timed out, as the kernel would.
//
// ibsim also hands a lost request back at once, where hardware is silent until the timeout. With
// SILENT_TO_CLIENT=N it says nothing to its client N. The managers need to be told, and come first.

#include <arpa/inet.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace {

// ibsim's struct sim_request.
constexpr std::size_t kRequestSize = 288;
constexpr std::size_t kStatusOffset = 16;
constexpr std::size_t kMadOffset = 32;
constexpr std::size_t kClientOffset = kMadOffset + 9;  // in the transaction id
constexpr unsigned char kSubnetManagementByLid = 0x01;
constexpr unsigned char kTrapMethod = 0x05;

}  // namespace

extern "C" ssize_t read(int fd, void* buf, size_t nbytes) {
  static auto* const real_read = reinterpret_cast<decltype(read)*>(dlsym(RTLD_NEXT, "read"));
  const ssize_t got = real_read(fd, buf, nbytes);
  if (got != kRequestSize) return got;
  std::array<unsigned char, kRequestSize> packet{};
  std::memcpy(packet.data(), buf, packet.size());
  if (packet[kMadOffset + 1] == kSubnetManagementByLid && packet[kMadOffset + 3] == kTrapMethod) {
    const std::uint32_t status = htonl(ETIMEDOUT);
    std::memcpy(&packet[kStatusOffset], &status, sizeof status);
    [[maybe_unused]] const ssize_t ignored = write(fd, packet.data(), packet.size());
  }
  return got;
}

extern "C" ssize_t write(int fd, const void* buf, size_t n) {
  static auto* const real_write = reinterpret_cast<decltype(write)*>(dlsym(RTLD_NEXT, "write"));
  static const char* const client = std::getenv("SILENT_TO_CLIENT");
  const auto* packet = static_cast<const unsigned char*>(buf);
  if (client != nullptr && n == kRequestSize && packet[kStatusOffset + 3] == ETIMEDOUT &&
      packet[kClientOffset] == std::strtol(client, nullptr, 10)) {
    return static_cast<ssize_t>(n);
  }
  return real_write(fd, buf, n);
}
