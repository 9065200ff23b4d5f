// Preloaded into ibsim, this passes the packets between ibsim and its clients through TwinPorts.
// The layouts of the two kinds of datagram are those of ibsim 0.10's ibsim.h.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "ibwarden/mad/transport.hpp"
#include "lost_requests.hpp"
#include "ports.hpp"

namespace ibwarden::lab {
namespace {

struct Control {
  static constexpr std::uint32_t kConnect = 1, kVendor = 4, kNodeInfo = 7;
  std::uint32_t magic, client, type, length;
  std::array<char, 64> data;
};

std::span<const PortRecord> map_records() {
  const char* const path = std::getenv(kPortFileVariable);
  const int file = path == nullptr ? -1 : open(path, O_RDONLY | O_CLOEXEC);
  const auto size = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  const void* const records = mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0);
  if (records == MAP_FAILED) {
    std::perror("cannot read the twin's ports");
    _exit(1);
  }
  return {static_cast<const PortRecord*>(records), size / sizeof(PortRecord)};
}

struct Hooks {
  TwinPorts ports{map_records()};
  LostRequests lost{[](int socket, const Packet& packet) {
    [[maybe_unused]] const ssize_t ignored = ::write(socket, &packet, sizeof packet);
  }};
  int last_connected = -1;
  std::map<int, TwinPorts::Place> by_socket;
  std::map<std::uint32_t, TwinPorts::Place> by_client;

  // The reply holds the client's number, and at byte 12 its node's label, such as "H-0002c9...".
  void attach(const Control& reply) {
    std::uint32_t client = 0;
    std::memcpy(&client, reply.data.data(), sizeof client);
    if (const auto place = ports.attachment(std::strtoull(&reply.data[14], nullptr, 16))) {
      by_socket[last_connected] = by_client[client] = *place;
    }
  }

  void amend(Control& reply) {
    if (reply.type == Control::kConnect) attach(reply);
    if (reply.type == Control::kVendor) {
      std::memcpy(&reply.data[16], &mad::kTwinFirmware, sizeof mad::kTwinFirmware);
    }
    // A client takes its own port's GUID to be this node GUID plus the port's number.
    if (reply.type == Control::kNodeInfo && by_client.contains(reply.client)) {
      const PortRecord& port = ports.record(by_client[reply.client]);
      const std::uint64_t guid = htobe64(port.guid - port.number);
      std::memcpy(&reply.data[12], &guid, sizeof guid);
    }
  }
};

Hooks& hooks() {
  static Hooks all;
  return all;
}

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int connect(int socket, const sockaddr* address, socklen_t size) {
  static auto* const real = next<decltype(::connect)>("connect");
  hooks().last_connected = socket;
  hooks().lost.forget(socket);
  return real(socket, address, size);
}

extern "C" ssize_t sendto(int socket, const void* data, std::size_t size, int flags,
                          const sockaddr* address, socklen_t address_size) {
  static auto* const real = next<decltype(::sendto)>("sendto");
  if (size != sizeof(Control)) return real(socket, data, size, flags, address, address_size);
  Control reply{};
  std::memcpy(&reply, data, size);
  hooks().amend(reply);
  return real(socket, &reply, size, flags, address, address_size);
}

extern "C" ssize_t read(int socket, void* data, std::size_t size) {
  static auto* const real = next<decltype(::read)>("read");
  const ssize_t got = real(socket, data, size);
  if (got != sizeof(Packet) || !hooks().by_socket.contains(socket)) return got;
  Packet request{};
  std::memcpy(&request, data, sizeof request);
  hooks().lost.from_client(socket, request);
  hooks().ports.take_request(hooks().by_socket[socket], ntohs(request.destination_lid),
                             request.mad);
  std::memcpy(data, &request, sizeof request);
  return got;
}

extern "C" ssize_t write(int socket, const void* data, std::size_t size) {
  static auto* const real = next<decltype(::write)>("write");
  if (size != sizeof(Packet) || !hooks().by_socket.contains(socket)) {
    return real(socket, data, size);
  }
  Packet reply{};
  std::memcpy(&reply, data, size);
  hooks().lost.to_client(socket, reply);
  if (reply.status == 0) hooks().ports.amend_reply(reply.mad);
  return real(socket, &reply, size);
}

extern "C" int select(int count, fd_set* readable, fd_set* writable, fd_set* failed,
                      timeval* timeout) {
  static auto* const real = next<decltype(::select)>("select");
  if (timeout != nullptr) return real(count, readable, writable, failed, timeout);
  return hooks().lost.await_input(count, readable, real);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace ibwarden::lab
