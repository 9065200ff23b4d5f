#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "verbs.hpp"

namespace ibwarden::traffic {

// Keeps an endpoint's receive queues full, and counts and perhaps checks what arrives.
class Inbox {
 public:
  explicit Inbox(Endpoint::Verbs& end);

  // Takes the messages that have arrived, which should be of this size, and says how many.
  std::uint32_t take(std::uint32_t size);
  // Replaces the receives that take() used. This is a separate call, so that a reply need not wait
  // for it.
  void refill();

  std::uint64_t total() const { return total_; }

 private:
  void release(std::uint32_t queue, std::uint32_t slot);
  void post(std::uint32_t queue);
  void check(const ibv_wc& completion, std::uint32_t size);

  Endpoint::Verbs& end_;
  std::uint32_t batch_;
  std::vector<std::vector<std::uint32_t>> free_slots_;  // of each queue, until they make a batch
  std::vector<ibv_recv_wr> requests_;
  std::vector<ibv_sge> buffers_;
  std::array<ibv_wc, 32> completions_{};
  std::uint32_t taken_ = 0;  // receives that were used and are not yet replaced
  std::uint64_t total_ = 0;
  std::map<std::uint32_t, std::uint32_t>
      counted_;  // by QP number, where messages carry no sequence
};

}  // namespace ibwarden::traffic
