#include <infiniband/umad.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <system_error>

#include "ibwarden/os/error.hpp"
#include "local_ports.hpp"

namespace ibwarden::mad {
namespace {

// The longest that one call waits, since a signal does not wake ibsim's poll().
constexpr int kLongestWaitMs = 50;

class UmadTransport final : public Transport {
 public:
  explicit UmadTransport(HostPort port) : port_(std::move(port)) {
    if (access("/sys/class/infiniband_mad", F_OK) != 0 && !port_.id.simulated) {
      throw Error("the kernel offers no umad device", "load its module with 'modprobe ib_umad'");
    }
    fd_ = umad_open_port(port_.id.device.c_str(), static_cast<int>(number(port_.id.number)));
    if (fd_ < 0) throw failure("open the umad device of", errno != 0 ? errno : -fd_);
  }
  UmadTransport(const UmadTransport&) = delete;
  UmadTransport& operator=(const UmadTransport&) = delete;

  ~UmadTransport() override {
    // ibsim's library crashes on a reply to a closed port.
    while (port_.id.simulated && unanswered_ > 0 && read(kLongestWaitMs) >= 0) {
    }
    if (!port_.id.simulated || unanswered_ <= 0) umad_close_port(fd_);
  }

  const LocalPort& local_port() const override { return port_.id; }
  os::Clock::time_point now() const override { return os::Clock::now(); }

  void send(const Packet& packet, std::chrono::milliseconds timeout) override {
    const Address& to = packet.address;
    const int agent = agent_for(packet.bytes[1], packet.bytes[2]);
    buffer_.fill(0);
    umad_set_addr(umad(), static_cast<int>(number(to.lid)), static_cast<int>(to.queue_pair),
                  static_cast<int>(number(to.sl)), static_cast<int>(to.q_key));
    umad_set_pkey(umad(), to.queue_pair == 0 ? 0 : port_.default_p_key_index);
    std::memcpy(umad_get_mad(umad()), packet.bytes.data(), kMadSize);
    if (umad_send(fd_, agent, umad(), kMadSize, static_cast<int>(timeout.count()), 0) == 0) {
      ++unanswered_;
    } else if (errno == ENODEV) {
      throw failure("send through", errno);
    }
    // The kernel also refuses single packets, such as one routed out of a port that has just gone
    // down. That is the same as losing it.
  }

  std::optional<Packet> receive(os::Clock::time_point until) override {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - now()).count();
    const int length = read(static_cast<int>(std::clamp<std::int64_t>(left, 0, kLongestWaitMs)));
    if (length < 0 && errno == ENODEV) throw failure("receive from", errno);
    if (length < 0) return std::nullopt;
    Packet packet{.length = std::min<std::size_t>(length, kMadSize),
                  .returned = umad_status(umad()) != 0};
    std::memcpy(packet.bytes.data(), umad_get_mad(umad()), packet.length);
    return packet;
  }

 private:
  void* umad() { return buffer_.data(); }

  int read(int timeout_ms) {
    int length = kMadSize;
    if (umad_recv(fd_, umad(), &length, timeout_ms) < 0) return -1;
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

  Error failure(std::string_view verb, int error_number) const {
    const bool forbidden = error_number == EACCES || error_number == EPERM;
    return {fmt::format("cannot {} {} port {}: {}", verb, port_.id.device, port_.id.number,
                        std::generic_category().message(error_number)),
            forbidden          ? "run as root, or give your user read and write access to "
                                 "/dev/infiniband/umad*"
            : port_.takes_smps ? "check that the driver and ib_umad are loaded, and that "
                                 "/dev/infiniband is there"
                               : "this port takes no subnet management, so choose another with -C"};
  }

  HostPort port_;
  int fd_ = -1;
  std::map<int, int> agents_;
  long unanswered_ = 0;
  alignas(ib_user_mad) std::array<std::uint8_t, sizeof(ib_user_mad) + kMadSize> buffer_{};
};

}  // namespace

std::unique_ptr<Transport> open_umad(const PortChoice& choice) {
  return std::make_unique<UmadTransport>(choose_port(host_ports(), choice));
}

}  // namespace ibwarden::mad
