#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <vector>

#include "agenda.hpp"
#include "arbiter.hpp"
#include "fifo.hpp"
#include "ibwarden/packets/network.hpp"

// An output port, and what waits there.
//
// A packet joins the next port's queue as soon as it starts to cross a cable, with the time at
// which it will be ready there. Credits are returned ahead of time in the same way. So each lane
// knows when it can next send, and the only event is that a port starts a packet.
namespace ibwarden::packets {

struct Step;
struct Output;
class QueuePair;

struct Packet {
  enum class Role : std::uint8_t {
    data,
    last_of_write,
    read_request,
    acknowledgement,
    last_of_read
  };

  Tick ready = 0;
  const Step* step = nullptr;
  // For a read request, what it asks for. For a packet that may overtake others, its sequence
  // number once it has left.
  std::uint32_t tag = 0;
  std::uint16_t payload = 0;
  std::uint8_t headers = 0;
  Role role : 7 = Role::data;
  bool signalled : 1 = false;

  unsigned wire_bytes() const { return payload + headers; }
};

// The packets of one input for one lane. At an adapter it holds only a queue pair's next packet.
using Queue = Fifo<Packet>;

// One port on a connection's way, with all that the tables say of it looked up.
struct Step {
  enum class Then : std::uint8_t {
    onward,
    chosen,  // a switch picks one of several steps
    delivered,
    put_in_order,  // delivered, once all that were sent before it are
    dropped
  };

  Output* output = nullptr;
  Queue* queue = nullptr;
  std::uint8_t lane = 0;
  std::uint8_t lane_before = 0;
  std::uint8_t choices = 0;  // how many steps there are from `next` on
  Then then = Then::onward;
  Output* before =
      nullptr;  // whose credits the packet holds while it waits here; null at its adapter
  const Step* next = nullptr;
  QueuePair* sender = nullptr;
};

struct Lane {
  struct Credit {
    Tick at;
    unsigned blocks;
  };

  // Decides which packet goes next, and when it has its credits.
  void plan(Tick earliest, bool by_age) {
    due = head_ready = kNever;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]->front().ready >= head_ready) continue;
      head_ready = inputs[i]->front().ready;
      next = i;
      if (!by_age && head_ready <= std::max(earliest, credits_from)) break;
    }
    if (head_ready == kNever) return;
    chosen = inputs[next];
    const std::int64_t needed = blocks_in(chosen->front().wire_bytes());
    while (credits < needed) {
      if (returning.empty()) return;
      credits += returning.front().blocks;
      credits_from = std::max(credits_from, returning.front().at);
      returning.pop_front();
    }
    due = std::max(head_ready, credits_from);
  }

  // The input that has sent goes to the back, or leaves if it has no more.
  void end_turn() {
    for (std::size_t i = next; i + 1 < inputs.size(); ++i) inputs[i] = inputs[i + 1];
    inputs.back() = chosen;
    if (chosen->empty()) inputs.pop_back();
  }

  std::uint32_t packets_waiting() const {
    std::uint32_t packets = 0;
    for (const Queue* input : inputs) packets += input->size();
    return packets;
  }

  bool lacks_credits() const { return due == kNever && !inputs.empty(); }

  Tick due = kNever;
  Tick head_ready = kNever;
  std::vector<Queue*> inputs;  // those that are not empty; the one whose turn it is comes first
  std::size_t next = 0;
  Queue* chosen = nullptr;   // inputs[next], which saves a load on the hottest path
  std::int64_t credits = 0;  // in blocks, from the time below
  Tick credits_from = 0;
  Fifo<Credit> returning;
};

struct Output {
  Tick time_for(unsigned bytes) const { return bytes * ticks_per_kibibyte / 1024; }

  Tick next_start() const {
    Tick first = kNever;
    for (LaneSet left = in_use; left != 0; left &= left - 1) {
      first = std::min(first, lanes[std::countr_zero(left)].due);
    }
    return std::max(first, free_at);
  }

  Arbiter arbiter;
  unsigned lane_count = 0;
  unsigned mtu = 0;
  std::uint32_t index = 0;
  Tick ticks_per_kibibyte = 0;
  Tick cable_delay = 0;
  bool by_age = false;
  bool ignores_lanes = false;  // it sends whichever packet has waited longest
  bool is_slot = false;  // it takes a slow adapter's packets to the host, and crosses no cable

  Tick free_at = 0;
  Tick start = kNever;  // as in the agenda
  LaneSet in_use = 0;   // the lanes that have weight, and a connection
  std::array<Lane, kServiceLevels> lanes;
  std::map<unsigned, Queue> queues;
  Counters counters;
};

}  // namespace ibwarden::packets
