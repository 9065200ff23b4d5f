#include "outbox.hpp"

#include <endian.h>

#include <algorithm>
#include <utility>

namespace ibwarden::traffic {

ibv_sge buffer_for(const Endpoint::Verbs& end, std::uint32_t queue_pair, std::uint32_t slot,
                   Operation operation, std::uint32_t size) {
  const std::uint64_t offset = operation == Operation::read ? end.layout.incoming(queue_pair, slot)
                                                            : end.layout.outgoing(queue_pair, slot);
  return {end.memory.address(offset), size, end.region->lkey};
}

ibv_send_wr request_for(const Endpoint::Verbs& end, std::uint32_t queue_pair, std::uint32_t slot,
                        Operation operation, ibv_sge& buffer) {
  ibv_send_wr request = {.sg_list = &buffer, .num_sge = 1};
  if (operation == Operation::read) {
    request.opcode = IBV_WR_RDMA_READ;
    request.wr.rdma = {end.peer.memory + end.layout.outgoing(queue_pair, slot), end.peer.key};
    return request;
  }
  const bool numbered = end.spec.checked && end.has_immediate_data();
  if (operation == Operation::write) {
    request.opcode = numbered ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
    request.wr.rdma = {end.peer.memory + end.layout.incoming(queue_pair, slot), end.peer.key};
  } else {
    request.opcode = numbered ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND;
    if (end.route) request.wr.ud = {end.route.get(), end.peer.queue_pairs[queue_pair], kQueueKey};
  }
  if (buffer.length <= end.spec.inline_size) request.send_flags = IBV_SEND_INLINE;
  return request;
}

Outbox::Outbox(Endpoint::Verbs& end, std::uint32_t size, std::uint64_t messages_each)
    : end_(end),
      queue_(end.sent.get()),
      size_(size),
      chain_(end.spec.chain),
      batch_(std::max(end.spec.chain, end.spec.signal_every)),
      checked_(end.spec.checked),
      lanes_(end.queue_pairs.size()) {
  for (std::uint32_t i = 0; i < lanes_.size(); ++i) {
    lanes_[i] = {end.queue_pairs[i].get(),
                 i,
                 end.spec.depth,
                 messages_each,
                 {buffer_for(end, i, 0, end.spec.operation, size),
                  buffer_for(end, i, 0, Operation::read, size)},
                 std::vector<ibv_send_wr>(batch_)};
    build_batch(lanes_[i]);
  }
}

void Outbox::build_batch(Lane& lane) {
  const FlowSpec& spec = end_.spec;
  // Reads are spread evenly. The last request is never a read, so that a batch of one still writes.
  const auto reads_before = [&](std::uint32_t i) { return (i * spec.read_percent + 99) / 100; };
  for (std::uint32_t i = 0; i < batch_; ++i) {
    const bool read = i + 1 < batch_ && reads_before(i + 1) > reads_before(i);
    lane.batch[i] = request_for(end_, lane.index, 0, read ? Operation::read : spec.operation,
                                lane.buffers.at(read ? 1 : 0));
    if (end_of_group(i, chain_) != i) lane.batch[i].next = &lane.batch[i + 1];
  }
  for (std::uint32_t first = 0; first < batch_;) {
    const std::uint32_t last = end_of_group(first, spec.signal_every);
    lane.batch[last].send_flags |= IBV_SEND_SIGNALED;
    lane.batch[last].wr_id = signal_for(lane, first);
    first = last + 1;
  }
}

std::uint64_t Outbox::signal_for(const Lane& lane, std::uint32_t first) const {
  const std::uint32_t count = end_of_group(first, end_.spec.signal_every) + 1 - first;
  const auto reads = std::ranges::count(std::span(lane.batch).subspan(first, count),
                                        &lane.buffers[1], &ibv_send_wr::sg_list);
  return std::bit_cast<std::uint64_t>(
      Signal{lane.index, static_cast<std::uint16_t>(count), static_cast<std::uint16_t>(reads)});
}

std::uint64_t Outbox::post_some(std::uint64_t most) {
  std::uint64_t posted = 0;
  for (std::size_t full = 0; posted < most && full < lanes_.size();) {
    Lane& lane = lanes_[next_lane_++ % lanes_.size()];
    const auto count = std::min<std::uint64_t>({most - posted, batch_, lane.room, lane.left});
    if (count != 0) post(lane, static_cast<std::uint32_t>(count));
    full = count == 0 ? full + 1 : 0;
    posted += count;
  }
  return posted;
}

// A short batch is the tail of a whole one. A checked message is made afresh, in a slot of its own.
void Outbox::post_unusual(Lane& lane, std::uint32_t count) {
  const std::uint32_t first = batch_ - count;
  ibv_send_wr& signalled = lane.batch[end_of_group(first, end_.spec.signal_every)];
  if (checked_) {
    const Operation operation = end_.spec.operation;
    const std::uint32_t sequence = end_.sequences[lane.index]++;
    const std::uint32_t slot = sequence % end_.layout.slots();
    if (operation == Operation::read) {
      std::fill_n(end_.memory.at(end_.layout.incoming(lane.index, slot)), size_, std::byte{});
    } else {
      fill_pattern({end_.memory.at(end_.layout.outgoing(lane.index, slot)), size_}, sequence);
    }
    lane.buffers[0] = buffer_for(end_, lane.index, slot, operation, size_);
    signalled = request_for(end_, lane.index, slot, operation, lane.buffers[0]);
    if (end_.announces_writes()) {
      post_from(lane, first);
      signalled = {.opcode = IBV_WR_SEND};
    }
    signalled.send_flags |= IBV_SEND_SIGNALED;
    signalled.imm_data = htobe32(sequence);
  }
  const std::uint64_t usual = std::exchange(signalled.wr_id, signal_for(lane, first));
  post_from(lane, first);
  signalled.wr_id = usual;
}

// Requests complete in order, so this one is the oldest that is outstanding.
void Outbox::check_completed(std::uint32_t lane) const {
  if (end_.spec.operation != Operation::read) return;
  const std::uint32_t sequence = end_.sequences[lane] - (end_.spec.depth - lanes_[lane].room);
  const std::uint32_t slot = sequence % end_.layout.slots();
  check_pattern({end_.memory.at(end_.layout.incoming(lane, slot)), size_}, slot);
}

}  // namespace ibwarden::traffic
