// Preloaded into ibsim, this makes replies take as long as a switch's firmware might: a destination
// serves one request at a time in 100 us, and the trip adds 200 us. It is a model, not a
// measurement. A destination is a directed route or a LID.
//
// ibsim reads a request, writes its reply and goes back to select(). So the reply is held back at
// write(), and select() sends what has become due and then sleeps no longer than until the next.
// FIRMWARE_DELAY_FILE names a file that holds a Control, through which a benchmark steers and
// reads.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <queue>
#include <string>
#include <unordered_map>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// ibsim's struct sim_request: addresses, then the MAD.
constexpr std::size_t kHeaderBytes = 32;
using Datagram = std::array<char, kHeaderBytes + 256>;

struct Control {
  std::uint64_t delaying;
  std::uint64_t replies;
  std::uint64_t longest_queue;
};

struct Server {
  Clock::time_point idle_from;
  std::uint64_t waiting = 0;
};

struct HeldReply {
  Clock::time_point due;
  int socket;
  Server* server;
  Datagram datagram;

  bool operator<(const HeldReply& other) const { return due > other.due; }
};

std::unordered_map<std::string, Server> servers;
std::priority_queue<HeldReply> held;
Server* last_asked = nullptr;

volatile Control& control() {
  static void* const shared = [] {
    prctl(PR_SET_TIMERSLACK, 1000);
    const char* path = std::getenv("FIRMWARE_DELAY_FILE");
    return mmap(nullptr, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED,
                path == nullptr ? -1 : open(path, O_RDWR), 0);
  }();
  if (shared == MAP_FAILED) std::abort();
  return *static_cast<Control*>(shared);
}

void send_what_is_due() {
  for (; !held.empty() && held.top().due <= Clock::now(); held.pop()) {
    const HeldReply& reply = held.top();
    if (syscall(SYS_write, reply.socket, reply.datagram.data(), sizeof(Datagram)) < 0 &&
        errno == EAGAIN) {
      return;
    }
    --reply.server->waiting;
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" ssize_t read(int socket, void* buffer, std::size_t size) {
  const ssize_t got = syscall(SYS_read, socket, buffer, size);
  if (got != sizeof(Datagram)) return got;
  const char* datagram = static_cast<const char*>(buffer);
  const char* mad = datagram + kHeaderBytes;
  last_asked = &servers[mad[1] == '\x81' ? std::string(mad + 128, (mad[7] & 63) + 1)
                                         : "LID" + std::string(datagram, 4)];
  return got;
}

extern "C" ssize_t write(int socket, const void* buffer, std::size_t size) {
  if (size != sizeof(Datagram) || last_asked == nullptr)
    return syscall(SYS_write, socket, buffer, size);
  control().replies = control().replies + 1;
  if (control().delaying == 0) return syscall(SYS_write, socket, buffer, size);
  last_asked->idle_from = std::max(last_asked->idle_from, Clock::now()) + 100us;
  if (++last_asked->waiting > control().longest_queue)
    control().longest_queue = last_asked->waiting;
  HeldReply reply{last_asked->idle_from + 200us, socket, last_asked, {}};
  std::memcpy(reply.datagram.data(), buffer, size);
  held.push(reply);
  return static_cast<ssize_t>(size);
}

extern "C" int select(int count, fd_set* readable, fd_set* writable, fd_set* failed,
                      timeval* timeout) {
  static auto* const real_select = reinterpret_cast<decltype(select)*>(dlsym(RTLD_NEXT, "select"));
  for (send_what_is_due(); !held.empty(); send_what_is_due()) {
    const auto left = std::chrono::ceil<std::chrono::microseconds>(held.top().due - Clock::now());
    timeval until_due{0, std::clamp<long>(left.count(), 1, 999'999)};
    fd_set ready = *readable;
    const int found = real_select(count, &ready, writable, failed, &until_due);
    if (found == 0) continue;
    *readable = ready;
    return found;
  }
  return real_select(count, readable, writable, failed, timeout);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
