#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "verbs.hpp"

namespace ibwarden::traffic {

inline constexpr std::uint64_t kWithoutEnd = std::numeric_limits<std::uint64_t>::max();

// The request that an endpoint's flow repeats, unsignalled, and the buffer that it points to.
ibv_sge buffer_for(const Endpoint::Verbs& end, std::uint32_t queue_pair, std::uint32_t slot,
                   Operation operation, std::uint32_t size);
ibv_send_wr request_for(const Endpoint::Verbs& end, std::uint32_t queue_pair, std::uint32_t slot,
                        Operation operation, ibv_sge& buffer);

// Keeps an endpoint's send queues full. Each queue pair has one batch of requests, linked and
// flagged once and then posted again and again, so that the cost is by the batch, not the message.
class Outbox {
 public:
  Outbox(Endpoint::Verbs& end, std::uint32_t size, std::uint64_t messages_each = kWithoutEnd);

  // Posts every whole batch that fits.
  void fill() {
    for (Lane& lane : lanes_) {
      while (lane.room >= batch_ && lane.left >= batch_) post(lane, batch_);
      if (lane.left != 0 && lane.left <= lane.room)
        post(lane, static_cast<std::uint32_t>(lane.left));
    }
  }

  // Posts up to this many, to the queue pairs in turn, and says how many.
  std::uint64_t post_some(std::uint64_t most);

  // Takes completions, and says how many messages they stand for.
  std::uint32_t reap() {
    const int count =
        ibv_poll_cq(queue_, static_cast<int>(completions_.size()), completions_.data());
    if (count < 0) throw_refused("poll a completion queue", EIO);
    std::uint32_t messages = 0;
    for (const ibv_wc& completion : std::span(completions_).first(count)) {
      if (completion.status != IBV_WC_SUCCESS) throw_failed(completion);
      const auto signal = std::bit_cast<Signal>(completion.wr_id);
      if (checked_) check_completed(signal.lane);
      lanes_[signal.lane].room += signal.messages;
      messages += signal.messages;
      reads_ += signal.reads;
    }
    outstanding_ -= messages;
    return messages;
  }

  std::uint64_t outstanding() const { return outstanding_; }
  // How many of the completed messages were reads among writes.
  std::uint64_t reads() const { return reads_; }

 private:
  // What a signalled request's wr_id holds: the requests that its completion stands for.
  struct Signal {
    std::uint32_t lane;
    std::uint16_t messages;
    std::uint16_t reads;
  };

  struct Lane {
    ibv_qp* queue_pair;
    std::uint32_t index;
    std::uint32_t room;
    std::uint64_t left;
    std::array<ibv_sge, 2> buffers;  // of its usual requests, and of reads among them
    std::vector<ibv_send_wr> batch;
  };

  void post(Lane& lane, std::uint32_t count) {
    if (count == batch_ && !checked_) [[likely]] {
      post_from(lane, 0);
    } else {
      post_unusual(lane, count);
    }
    lane.room -= count;
    lane.left -= count;
    outstanding_ += count;
  }

  void post_from(Lane& lane, std::uint32_t first) const {
    while (first < batch_) {
      ibv_send_wr* refused = nullptr;
      if (const int error = ibv_post_send(lane.queue_pair, &lane.batch[first], &refused)) {
        throw_refused("post a request", error);
      }
      first = chain_ == batch_ ? batch_ : end_of_group(first, chain_) + 1;
    }
  }

  // Chains and signals are counted back from the batch's end, so any tail of it can be posted.
  std::uint32_t end_of_group(std::uint32_t request, std::uint32_t group) const {
    return request + (batch_ - 1 - request) % group;
  }

  void build_batch(Lane& lane);
  std::uint64_t signal_for(const Lane& lane, std::uint32_t first) const;
  void post_unusual(Lane& lane, std::uint32_t count);
  void check_completed(std::uint32_t lane) const;

  Endpoint::Verbs& end_;
  ibv_cq* queue_;
  std::uint32_t size_;
  std::uint32_t chain_;
  std::uint32_t batch_;
  bool checked_;
  std::vector<Lane> lanes_;
  std::size_t next_lane_ = 0;
  std::uint64_t outstanding_ = 0;
  std::uint64_t reads_ = 0;
  std::array<ibv_wc, 32> completions_{};
};

}  // namespace ibwarden::traffic
