#include <fcntl.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <system_error>

#include "ibwarden/os/descriptor.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/os/signals.hpp"
#include "local_ports.hpp"

namespace ibwarden::mad {
namespace {

// The longest that one call waits, since a signal does not wake ibsim's poll().
constexpr int kLongestWaitMs = 50;

// One open /dev/infiniband/umadN.
class UmadDevice {
 public:
  explicit UmadDevice(HostPort port) : port_(std::move(port)) {
    if (!os::Descriptor(open(IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE, O_RDONLY))) {
      throw Error("the kernel offers no umad device", "load its module with 'modprobe ib_umad'");
    }
    fd_ = umad_open_port(port_.id.device.c_str(), static_cast<int>(number(port_.id.number)));
    // Only after EIO does errno hold the cause.
    if (fd_ < 0) throw failure("open the umad device of", fd_ == -EIO ? errno : ENOENT);
    // libibumad leaves it open across exec, for a restarted OpenSM to inherit.
    fcntl(fd_, F_SETFD, FD_CLOEXEC);
  }
  UmadDevice(const UmadDevice&) = delete;
  UmadDevice& operator=(const UmadDevice&) = delete;

  ~UmadDevice() {
    // ibsim's library crashes on a reply to a closed port.
    while (port_.id.simulated && unanswered_ > 0 && wait(kLongestWaitMs) && read() >= 0) {
    }
    if (!port_.id.simulated || unanswered_ <= 0) umad_close_port(fd_);
  }

  int descriptor() const { return fd_; }
  bool wait(int timeout_ms) const { return umad_poll(fd_, timeout_ms) == 0; }

  void send(const Packet& packet, std::chrono::milliseconds timeout) {
    const Address& to = packet.address;
    const int agent = agent_for(packet.bytes[1], packet.bytes[2]);
    buffer_.fill(0);
    umad_set_addr(umad(), static_cast<int>(number(to.lid)), static_cast<int>(to.queue_pair),
                  static_cast<int>(number(to.sl)), static_cast<int>(to.q_key));
    umad_set_pkey(umad(), to.queue_pair == 0 ? 0 : port_.default_p_key_index);
    std::memcpy(umad_get_mad(umad()), packet.bytes.data(), kMadSize);
    if (umad_send(fd_, agent, umad(), kMadSize, static_cast<int>(timeout.count()), 0) == 0) {
      ++unanswered_;
    } else if (has_gone(errno) || is_forbidden(errno)) {
      throw failure("send through", errno);
    }
    // The kernel also refuses single packets, such as one that the local firmware does not answer.
    // That is the same as losing it.
  }

  // It never waits.
  std::optional<Packet> take() {
    const int length = read();
    if (length < 0 && has_gone(errno)) throw failure("receive from", errno);
    if (length < 0) return std::nullopt;
    Packet packet{.length = std::min<std::size_t>(length, kMadSize),
                  .returned = umad_status(umad()) != 0};
    std::memcpy(packet.bytes.data(), umad_get_mad(umad()), packet.length);
    return packet;
  }

 private:
  // Once its device is reset or removed, every read and write of an open file gives EIO.
  static bool has_gone(int error) { return error == EIO || error == EPIPE || error == ENODEV; }
  static bool is_forbidden(int error) { return error == EACCES || error == EPERM; }

  void* umad() { return buffer_.data(); }

  int read() {
    int length = kMadSize;
    if (umad_recv(fd_, umad(), &length, 0) < 0) return -1;
    --unanswered_;
    return length;
  }

  int agent_for(int management_class, int version) {
    if (const auto known = agents_.find(management_class); known != agents_.end()) {
      return known->second;
    }
    const int agent = umad_register(fd_, management_class, version, 0, nullptr);
    if (agent < 0) throw failure("register for management datagrams on", errno);
    return agents_[management_class] = agent;
  }

  Error failure(std::string_view verb, int error) const {
    const std::string action =
        fmt::format("cannot {} {} port {}", verb, port_.id.device, port_.id.number);
    if (has_gone(error)) {
      return {action + ": the adapter has been reset, or its driver unloaded",
              "see the kernel log, and try again once the adapter is back"};
    }
    return {action + ": " + std::generic_category().message(error),
            !is_forbidden(error)
                ? "check that the driver and ib_umad are loaded, and that /dev/infiniband is there"
            : fd_ < 0
                ? "run as root, or give your user read and write access to /dev/infiniband/umad*"
                : "check that SELinux lets this process manage the subnet and use its partition"};
  }

  HostPort port_;
  int fd_ = -1;
  std::map<int, int> agents_;
  long unanswered_ = 0;
  alignas(ib_user_mad) std::array<std::uint8_t, sizeof(ib_user_mad) + kMadSize> buffer_{};
};

class UmadTransport final : public Transport {
 public:
  explicit UmadTransport(const ChosenPort& port)
      : id_(port.management.id), management_(port.management) {
    if (port.services) services_.emplace(*port.services);
  }

  const LocalPort& local_port() const override { return id_; }
  os::Clock::time_point now() const override { return os::Clock::now(); }

  void send(const Packet& packet, std::chrono::milliseconds timeout) override {
    (services_ && packet.address.queue_pair != 0 ? *services_ : management_).send(packet, timeout);
  }

  std::optional<Packet> receive(os::Clock::time_point until) override {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - now()).count();
    const int wait_ms = static_cast<int>(std::clamp<std::int64_t>(left, 0, kLongestWaitMs));
    // ibsim's library knows only the way that libibumad waits, which is for one device.
    if (!services_) return management_.wait(wait_ms) ? management_.take() : std::nullopt;
    os::wait_for_input({management_.descriptor(), services_->descriptor()},
                       std::chrono::milliseconds(wait_ms));
    const std::optional<Packet> packet = management_.take();
    return packet ? packet : services_->take();
  }

 private:
  LocalPort id_;
  UmadDevice management_;
  std::optional<UmadDevice> services_;
};

}  // namespace

std::unique_ptr<Transport> open_umad(const PortChoice& choice) {
  os::unwind_on_signals();
  return std::make_unique<UmadTransport>(choose_port(host_ports(), choice));
}

}  // namespace ibwarden::mad
