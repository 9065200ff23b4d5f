#include "inbox.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace ibwarden::traffic {
namespace {

// What a receive's wr_id holds.
struct ReceiveId {
  std::uint32_t queue;
  std::uint32_t slot;
};

}  // namespace

Inbox::Inbox(Endpoint::Verbs& end)
    : end_(end),
      batch_(std::clamp(end.spec.receive_depth / 8, 1U, 16U)),
      free_slots_(end.shared_receives ? 1 : end.spec.queue_pairs),
      requests_(batch_),
      buffers_(batch_) {
  for (std::uint32_t queue = 0; queue < free_slots_.size(); ++queue) {
    for (std::uint32_t i = 0; i < end.spec.receive_depth; ++i)
      release(queue, i % end.layout.slots());
    if (!free_slots_[queue].empty()) post(queue);
  }
}

void Inbox::release(std::uint32_t queue, std::uint32_t slot) {
  free_slots_[queue].push_back(slot);
  if (free_slots_[queue].size() == batch_) post(queue);
}

void Inbox::post(std::uint32_t queue) {
  std::vector<std::uint32_t>& slots = free_slots_[queue];
  const std::uint32_t length =
      end_.spec.size + (end_.spec.transport == Transport::ud ? kRoutingHeader : 0);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    buffers_[i] = {end_.memory.address(end_.layout.incoming(queue, slots[i])), length,
                   end_.region->lkey};
    requests_[i] = {std::bit_cast<std::uint64_t>(ReceiveId{queue, slots[i]}),
                    i + 1 < slots.size() ? &requests_[i + 1] : nullptr, &buffers_[i], 1};
  }
  slots.clear();
  ibv_recv_wr* refused = nullptr;
  const int error = end_.shared_receives
                        ? ibv_post_srq_recv(end_.shared_receives.get(), requests_.data(), &refused)
                        : ibv_post_recv(end_.queue_pairs[queue].get(), requests_.data(), &refused);
  if (error != 0) throw_refused("post a receive", error);
}

std::uint32_t Inbox::take(std::uint32_t size) {
  refill();
  const int count =
      ibv_poll_cq(end_.received.get(), static_cast<int>(completions_.size()), completions_.data());
  if (count < 0) throw_refused("poll a completion queue", EIO);
  taken_ = static_cast<std::uint32_t>(count);
  for (const ibv_wc& completion : std::span(completions_).first(taken_)) {
    if (completion.status != IBV_WC_SUCCESS) throw_failed(completion);
    if (end_.spec.checked) check(completion, size);
  }
  total_ += taken_;
  return taken_;
}

void Inbox::refill() {
  for (const ibv_wc& completion : std::span(completions_).first(std::exchange(taken_, 0))) {
    const auto [queue, slot] = std::bit_cast<ReceiveId>(completion.wr_id);
    release(queue, slot);
  }
}

// A checked message carries its sequence number as immediate data. A write lies in the slot of
// that number, and a send in the slot of its receive.
void Inbox::check(const ibv_wc& completion, std::uint32_t size) {
  const auto [queue, slot] = std::bit_cast<ReceiveId>(completion.wr_id);
  const std::uint32_t sequence =
      end_.has_immediate_data() ? be32toh(completion.imm_data) : counted_[completion.qp_num]++;
  const std::uint32_t header = end_.spec.transport == Transport::ud ? kRoutingHeader : 0;
  if (completion.byte_len != size + header && !end_.announces_writes()) {
    throw Fault(
        fmt::format("a message of {} bytes arrived as {}", size + header, completion.byte_len),
        "suspect the adapters or their drivers");
  }
  const bool written = end_.spec.operation == Operation::write;
  const std::uint64_t offset =
      end_.layout.incoming(queue, written ? sequence % end_.layout.slots() : slot);
  check_pattern({end_.memory.at(offset + header), size}, sequence);
}

}  // namespace ibwarden::traffic
