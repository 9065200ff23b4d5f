#pragma once

#include <arpa/inet.h>
#include <sys/select.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>

namespace ibwarden::lab {

// ibsim 0.10's struct sim_request.
struct Packet {
  std::uint32_t destination_lid, source_lid, destination_qp, source_qp, status;
  std::uint64_t length;
  std::array<std::uint8_t, 256> mad;
};

// On hardware the kernel tells a manager that a request has timed out. On ibsim nothing does, and
// the manager's sweep then waits for ever. Two kinds of request get lost there: a trap, whose reply
// ibsim drops, and SMInfo, when it reaches a manager that is just starting or being killed.
class LostRequests {
 public:
  using Send = std::function<void(int socket, const Packet&)>;

  explicit LostRequests(Send send) : send_(std::move(send)) {}

  void from_client(int socket, const Packet& packet) {
    const bool is_trap = packet.mad[1] == kSubnetManagementByLid && method_of(packet) == kTrap;
    if (is_trap) time_out(socket, packet);
    if (method_of(packet) == kGet && packet.mad[16] == 0 && packet.mad[17] == kSmInfo) {
      polls_[{socket, transaction_of(packet)}] = {Clock::now(), packet};
    }
  }

  void to_client(int socket, const Packet& packet) {
    const bool is_a_request = method_of(packet) == kGet && packet.status == 0;
    if (!is_a_request) polls_.erase({socket, transaction_of(packet)});
  }

  // A new client may get the socket of one that has gone.
  void forget(int socket) {
    std::erase_if(polls_, [&](const auto& poll) { return poll.first.first == socket; });
  }

  // Replaces ibsim's own call of select(), which has no timeout.
  int await_input(int count, fd_set* readable, decltype(::select)* real_select) {
    for (const fd_set wanted = *readable;; *readable = wanted) {
      time_out_old_polls();
      timeval tick = {0, 100'000};
      const int ready =
          real_select(count, readable, nullptr, nullptr, polls_.empty() ? nullptr : &tick);
      if (ready != 0) return ready;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::uint8_t kSubnetManagementByLid = 0x01;
  static constexpr std::uint8_t kGet = 0x01;
  static constexpr std::uint8_t kTrap = 0x05;
  static constexpr std::uint8_t kSmInfo = 0x20;

  static std::uint8_t method_of(const Packet& packet) { return packet.mad[3]; }

  // The half of the transaction id that the client chooses.
  static std::uint32_t transaction_of(const Packet& packet) {
    std::uint32_t id = 0;
    std::memcpy(&id, &packet.mad[12], sizeof id);
    return id;
  }

  void time_out(int socket, Packet packet) const {
    packet.status = htonl(ETIMEDOUT);
    send_(socket, packet);
  }

  void time_out_old_polls() {
    for (auto poll = polls_.begin(); poll != polls_.end();) {
      const auto due = poll++;
      if (Clock::now() - due->second.first < std::chrono::seconds(1)) continue;
      const auto lost = polls_.extract(due);
      time_out(lost.key().first, lost.mapped().second);
    }
  }

  Send send_;
  std::map<std::pair<int, std::uint32_t>, std::pair<Clock::time_point, Packet>> polls_;
};

}  // namespace ibwarden::lab
