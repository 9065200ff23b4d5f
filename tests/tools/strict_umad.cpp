// Preloaded ahead of ibsim's library, which passes every packet. This holds a program to the rules
// of the kernel's umad devices (drivers/infiniband/core/user_mad.c, mad.c and smi.c).
//
//   STRICT_UMAD_ROOT=FOLDER     its sys/class/infiniband* are the host's; see rig/umad.py
//   STRICT_UMAD_LEAVES_AFTER=N  the adapter is removed after N requests
//   STRICT_UMAD_DENIES=umadN    that device may not be opened
//
// FOLDER/dev/umadN describes a device: whether it has QP0 and QP1, its port's number, and the index
// of the default partition's key.
#include <dirent.h>
#include <dlfcn.h>
#include <endian.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <span>
#include <string>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kCommonHeader = 24;
constexpr int kFirstSimulatedDescriptor = 1024;

struct Message {
  std::array<std::uint8_t, sizeof(ib_user_mad) + 256> bytes{};
  std::size_t size = bytes.size();

  ib_user_mad& header() { return *reinterpret_cast<ib_user_mad*>(bytes.data()); }
  std::uint8_t* mad() { return &bytes[sizeof(ib_user_mad)]; }
  // The class, and the half of the transaction id that the sender owns.
  std::string key() {
    return {char(mad()[1]), char(mad()[12]), char(mad()[13]), char(mad()[14]), char(mad()[15])};
  }
};

struct Device {
  bool has_qp0 = false;
  bool has_qp1 = false;
  unsigned port = 0;
  unsigned default_key_index = 0;
  std::map<std::string, std::pair<Clock::time_point, Message>> awaited;
  std::deque<Message> ready;
};

// Never destroyed, since ibsim's thread reads and polls until the process has ended.
std::map<int, Device>& devices = *new std::map<int, Device>;
long requests = 0;

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string in_root(const std::string& path) {
  return path.starts_with("/sys/class/infiniband") ? setting("STRICT_UMAD_ROOT") + path : path;
}

Device* device_of(int fd) {
  return fd >= kFirstSimulatedDescriptor && devices.contains(fd) ? &devices.at(fd) : nullptr;
}

bool has_left() {
  static const long limit = std::strtol(setting("STRICT_UMAD_LEAVES_AFTER").c_str(), nullptr, 10);
  return limit != 0 && requests >= limit;
}

int fail(int error) {
  errno = error;
  return -1;
}

int open_device(const std::string& name, int flags) {
  if (name == setting("STRICT_UMAD_DENIES")) return fail(EACCES);
  Device device;
  std::ifstream description(setting("STRICT_UMAD_ROOT") + "/dev/" + name);
  description >> device.has_qp0 >> device.has_qp1 >> device.port >> device.default_key_index;
  if (!description) return fail(ENOENT);
  const int fd = next<decltype(open)>("open")("/dev/infiniband/umad0", flags);
  devices[fd] = device;
  return fd;
}

// A reply gets through only while its request is awaited. A request that times out comes back as
// its bare header.
void collect(int fd, Device& device) {
  for (Message reply; next<decltype(read)>("read")(fd, reply.bytes.data(), reply.size) > 0;) {
    if (reply.header().status != 0 || device.awaited.erase(reply.key()) == 0) continue;
    std::memset(reply.mad() + 8, 0x5a, 4);
    device.ready.push_back(reply);
  }
  std::erase_if(device.awaited, [&](const auto& entry) {
    auto [deadline, request] = entry.second;
    if (deadline > Clock::now()) return false;
    request.header().status = ETIMEDOUT;
    request.size = sizeof(ib_user_mad) + kCommonHeader;
    device.ready.push_back(request);
    return true;
  });
}

int poll_devices(std::span<pollfd> watched, Clock::duration timeout) {
  for (const auto end = Clock::now() + timeout;; usleep(200)) {
    int count = 0;
    for (pollfd& each : watched) {
      collect(each.fd, devices.at(each.fd));
      each.revents = 0;
      if (!devices.at(each.fd).ready.empty()) each.revents = POLLIN;
      if (has_left()) each.revents = POLLERR;
      count += each.revents != 0 ? 1 : 0;
    }
    if (count != 0 || Clock::now() >= end) return count;
  }
}

ssize_t send(int fd, Device& device, Message request) {
  const std::uint8_t* mad = request.mad();
  const ib_mad_addr_t& to = request.header().addr;
  const bool directed = mad[1] == 0x81;
  if (has_left()) return fail(EIO);
  ++requests;
  if (device.awaited.contains(request.key())) return fail(EINVAL);
  if (directed && mad[7] != 0 && mad[129] != device.port) return fail(EINVAL);
  if (request.header().timeout_ms != 0) {
    const std::chrono::milliseconds timeout(request.header().timeout_ms);
    device.awaited[request.key()] = {Clock::now() + timeout, request};
  }
  // What the far end would drop.
  const bool accepted = directed
                            ? to.qpn == 0 && to.lid == 0xffff
                            : be32toh(to.qpn) == 1 && to.pkey_index == device.default_key_index;
  if (accepted) next<decltype(write)>("write")(fd, request.bytes.data(), request.size);
  return static_cast<ssize_t>(request.size);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(more, mode_t) : 0;
  va_end(more);
  const std::string name = path;
  if (name.starts_with("/dev/infiniband/")) return open_device(std::strrchr(path, '/') + 1, flags);
  return next<decltype(open)>("open")(in_root(name).c_str(), flags, mode);
}

DIR* opendir(const char* path) { return next<decltype(opendir)>("opendir")(in_root(path).c_str()); }

int scandir(const char* path, dirent*** list, int (*filter)(const dirent*),
            int (*order)(const dirent**, const dirent**)) {
  return next<decltype(scandir)>("scandir")(in_root(path).c_str(), list, filter, order);
}

// ibsim's library crashes on a reply to a closed port.
int close(int fd) { return device_of(fd) != nullptr ? 0 : next<decltype(close)>("close")(fd); }

int ioctl(int fd, unsigned long request, ...) noexcept {
  constexpr unsigned kRegisterAgent = 1;
  constexpr std::size_t kQueuePairOffset = 20;
  va_list more;
  va_start(more, request);
  auto* argument = va_arg(more, std::uint8_t*);
  va_end(more);
  const Device* device = device_of(fd);
  if (device != nullptr && _IOC_NR(request) == kRegisterAgent) {
    if (has_left()) return fail(EPIPE);
    if (!(argument[kQueuePairOffset] == 0 ? device->has_qp0 : device->has_qp1)) {
      return fail(EPROTONOSUPPORT);
    }
  }
  return next<decltype(ioctl)>("ioctl")(fd, request, argument);
}

ssize_t write(int fd, const void* data, std::size_t size) {
  Device* device = device_of(fd);
  if (device == nullptr) return next<decltype(write)>("write")(fd, data, size);
  Message request;
  if (size != request.size) return fail(EINVAL);
  std::memcpy(request.bytes.data(), data, size);
  return send(fd, *device, request);
}

ssize_t read(int fd, void* data, std::size_t size) {
  Device* device = device_of(fd);
  if (device == nullptr) return next<decltype(read)>("read")(fd, data, size);
  if (has_left()) return fail(EIO);
  collect(fd, *device);
  if (device->ready.empty()) return fail(EAGAIN);
  const Message message = device->ready.front();
  if (size < message.size) return fail(EINVAL);
  device->ready.pop_front();
  std::memcpy(data, message.bytes.data(), message.size);
  return static_cast<ssize_t>(message.size);
}

int poll(pollfd* watched, nfds_t count, int timeout_ms) {
  if (count == 0 || device_of(watched->fd) == nullptr) {
    return next<decltype(poll)>("poll")(watched, count, timeout_ms);
  }
  return poll_devices({watched, count}, timeout_ms < 0 ? std::chrono::hours(1)
                                                       : std::chrono::milliseconds(timeout_ms));
}

int ppoll(pollfd* watched, nfds_t count, const timespec* timeout, const sigset_t* signals) {
  if (count == 0 || device_of(watched->fd) == nullptr) {
    return next<decltype(ppoll)>("ppoll")(watched, count, timeout, signals);
  }
  return poll_devices({watched, count}, std::chrono::seconds(timeout->tv_sec) +
                                            std::chrono::nanoseconds(timeout->tv_nsec));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
