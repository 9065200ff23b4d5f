// Preloaded into a bare ibsim, for what managers do on hardware and not on the simulator.
//
// It times out the requests that ibsim loses, as the twin does.
//
// ibsim also hands a request that it cannot deliver back at once, where hardware is silent until
// the timeout. With SILENT_TO_CLIENT=N it says nothing to its client N. The managers need to be
// told, and come first.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "../../src/lab/preload/lost_requests.hpp"

namespace {

using ibwarden::lab::Packet;

constexpr std::size_t kClientOffset = 9;  // in the transaction id

ibwarden::lab::LostRequests& lost() {
  static ibwarden::lab::LostRequests requests([](int fd, const Packet& packet) {
    [[maybe_unused]] const ssize_t ignored = write(fd, &packet, sizeof packet);
  });
  return requests;
}

Packet packet_in(const void* bytes) {
  Packet packet{};
  std::memcpy(&packet, bytes, sizeof packet);
  return packet;
}

}  // namespace

extern "C" ssize_t read(int fd, void* buf, size_t nbytes) {
  static auto* const real_read = reinterpret_cast<decltype(read)*>(dlsym(RTLD_NEXT, "read"));
  const ssize_t got = real_read(fd, buf, nbytes);
  if (got == sizeof(Packet)) lost().from_client(fd, packet_in(buf));
  return got;
}

extern "C" ssize_t write(int fd, const void* buf, size_t n) {
  static auto* const real_write = reinterpret_cast<decltype(write)*>(dlsym(RTLD_NEXT, "write"));
  static const char* const client = std::getenv("SILENT_TO_CLIENT");
  if (n != sizeof(Packet)) return real_write(fd, buf, n);
  const Packet packet = packet_in(buf);
  lost().to_client(fd, packet);
  if (client != nullptr && ntohl(packet.status) == ETIMEDOUT &&
      packet.mad[kClientOffset] == std::strtol(client, nullptr, 10)) {
    return static_cast<ssize_t>(n);
  }
  return real_write(fd, buf, n);
}

extern "C" int select(int nfds, fd_set* readfds, fd_set* writefds, fd_set* exceptfds,
                      timeval* timeout) {
  static auto* const real_select = reinterpret_cast<decltype(select)*>(dlsym(RTLD_NEXT, "select"));
  if (timeout != nullptr) return real_select(nfds, readfds, writefds, exceptfds, timeout);
  return lost().await_input(nfds, readfds, real_select);
}
