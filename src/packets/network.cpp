#include "ibwarden/packets/network.hpp"

#include <algorithm>
#include <queue>
#include <random>
#include <span>

#include "ibwarden/os/error.hpp"
#include "wiring.hpp"

namespace ibwarden::packets {

class Network::State {
 public:
  State(const Snapshot& source, const Hardware& drawn, Faults faults)
      : snapshot(source), hardware(drawn), wiring(source, hardware, std::move(faults), agenda) {}

  std::optional<Completion> advance(Tick until) {
    if (until >= agenda.horizon()) {
      throw Error("the model cannot run for that long", "simulate a shorter time");
    }
    for (;;) {
      const Tick next_start = agenda.first_time();
      if (!completions.empty() && completions.top().at <= std::min(next_start, until)) {
        const Finished finished = completions.top();
        completions.pop();
        now = finished.at;
        return finished.completion;
      }
      if (next_start > until) break;
      now = next_start;
      send(wiring.output(agenda.first_port()));
    }
    now = std::max(now, until);
    return std::nullopt;
  }

  // Puts a queue pair's next request in line at its adapter, unless one is there.
  void offer_request(QueuePair& pair) {
    if (!pair.requests.empty()) return;
    if (const auto packet = pair.next_request()) join(*packet);
  }

  const Snapshot& snapshot;
  Hardware hardware;
  Agenda agenda;
  Wiring wiring;
  std::deque<QueuePair> pairs;
  Tick now = 0;

 private:
  struct Finished {
    Tick at;
    Completion completion;

    bool operator<(const Finished& other) const { return at > other.at; }
  };

  void send(Output& output) {
    const unsigned lane_number = choose_lane(output);
    Lane& lane = output.lanes[lane_number];
    Queue* queue = lane.chosen;
    Packet packet = queue->front();
    queue->pop_front();
    const Step& step = *packet.step;
    if (step.before == nullptr) {
      if (step.sender->may_overtake) step.sender->number_on_leaving(packet);
      refill(*step.sender, *queue);
    }
    lane.end_turn();

    const unsigned bytes = packet.wire_bytes();
    const Tick duration = output.time_for(bytes);
    if (!output.ignores_lanes) output.arbiter.charge(packet.payload, bytes);
    lane.credits -= blocks_in(bytes);
    ++output.counters.packets_sent;
    output.counters.bytes_sent += bytes - kUncountedBytes;
    output.free_at = now + duration;
    lane.plan(output.free_at, output.by_age);
    output.start = output.next_start();
    agenda.set(output.index, output.start);

    if (step.before != nullptr)
      return_credits(*step.before, step.lane_before, bytes, output.free_at);
    const Step* next = step.then == Step::Then::chosen ? choose_after(step) : step.next;
    if (next != nullptr) {
      // Switches use cut-through, but a packet's tail cannot leave before it has arrived.
      packet.step = next;
      packet.ready = now + output.cable_delay + hardware.switch_delay.count() +
                     std::max<Tick>(duration - packet.step->output->time_for(bytes), 0);
      return join(packet);
    }
    const Tick arrival = output.free_at + output.cable_delay;
    if (!output.is_slot) return_credits(output, step.lane, bytes, arrival);
    if (step.then == Step::Then::delivered) deliver(packet, arrival);
    if (step.then == Step::Then::put_in_order) deliver_in_order(packet, arrival);
  }

  // The port with the fewest packets in the packet's lane, counting any that it is sending. The
  // seed decides among equals. Null if that port discards the packet.
  [[gnu::noinline]] const Step* choose_after(const Step& step) {
    const Step* best = step.next;
    std::uint32_t least = UINT32_MAX;
    unsigned equals = 0;
    for (const Step& one : std::span(step.next, step.choices)) {
      std::uint32_t packets = 0;
      if (one.output != nullptr) {
        packets = one.output->lanes[one.lane].packets_waiting();
        packets += one.output->free_at > now ? 1 : 0;
      }
      if (packets > least) continue;
      equals = packets < least ? 1 : equals + 1;
      least = packets;
      if (equals == 1 || dice() % equals == 0) best = &one;
    }
    return best->output != nullptr ? best : nullptr;
  }

  [[gnu::noinline]] void deliver_in_order(const Packet& packet, Tick arrival) {
    QueuePair& sender = *packet.step->sender;
    sender.note_arrival(packet);
    while (const auto next = sender.next_in_order()) deliver(*next, arrival);
  }

  unsigned choose_lane(Output& output) const {
    LaneSet ready = 0;
    Tick oldest = kNever;
    unsigned oldest_lane = 0;
    Tick first_waiting = now;
    for (LaneSet left = output.in_use; left != 0; left &= left - 1) {
      const auto number = static_cast<unsigned>(std::countr_zero(left));
      const Lane& lane = output.lanes[number];
      first_waiting = std::min(first_waiting, lane.head_ready);
      ready |= static_cast<LaneSet>(lane.due <= now) << number;
      if (output.ignores_lanes && lane.due <= now && lane.head_ready < oldest) {
        oldest = lane.head_ready;
        oldest_lane = number;
      }
    }
    output.counters.waited += Time(now - std::max(first_waiting, output.free_at));
    return output.ignores_lanes ? oldest_lane : output.arbiter.choose(ready);
  }

  void refill(QueuePair& pair, Queue& queue) const {
    auto packet = &queue == &pair.requests ? pair.next_request() : pair.next_reply();
    if (!packet) return;
    packet->ready = std::max(packet->ready, now);
    queue.push(*packet);
  }

  [[gnu::always_inline]] void join(const Packet& packet) {
    const Step& step = *packet.step;
    const bool was_empty = step.queue->empty();
    step.queue->push(packet);
    if (!was_empty) return;
    step.output->lanes[step.lane].inputs.push_back(step.queue);
    replan(*step.output, step.lane);
  }

  // Gives credits back to that port, for a packet that has left the buffer at the other end of its
  // cable.
  void return_credits(Output& output, unsigned lane_number, unsigned bytes, Tick left_at) {
    Lane& lane = output.lanes[lane_number];
    lane.returning.push(
        {left_at + hardware.credit_delay.count() + output.cable_delay, blocks_in(bytes)});
    if (lane.lacks_credits()) replan(output, lane_number);
  }

  [[gnu::always_inline]] void replan(Output& output, unsigned lane) {
    output.lanes[lane].plan(std::max(now, output.free_at), output.by_age);
    const Tick start = std::max(output.next_start(), now);
    if (start == output.start) return;
    output.start = start;
    agenda.set(output.index, start);
  }

  void deliver(const Packet& packet, Tick arrival) {
    using Role = Packet::Role;
    packet.step->sender->bytes_delivered += packet.wire_bytes();
    if (packet.role == Role::data) return;
    QueuePair& pair = *packet.step->sender->peer;
    const Tick at_host = arrival + hardware.adapter_delay.count();
    if (packet.role == Role::read_request) {
      pair.add_read_response(packet.tag, packet.signalled, at_host);
      offer_reply(pair);
    } else if (packet.role == Role::last_of_write) {
      if (!packet.signalled && !hardware.acknowledges_every_message) return;
      pair.add_acknowledgement(packet.signalled, at_host);
      offer_reply(pair);
    } else if (packet.signalled) {
      completions.push({at_host, {pair.id, pair.take_signal()}});
    }
    if (packet.role == Role::last_of_read) {
      pair.finish_read(arrival);
      offer_request(pair);
    }
  }

  void offer_reply(QueuePair& pair) {
    if (!pair.replies.empty()) return;
    if (const auto packet = pair.next_reply()) join(*packet);
  }

  std::priority_queue<Finished> completions;
  std::mt19937_64 dice{hardware.seed};
};

Network::Network(const Snapshot& snapshot, const Hardware& hardware, Faults faults)
    : state_(std::make_unique<State>(snapshot, hardware, std::move(faults))) {}

Network::~Network() = default;

QueuePairId Network::add_queue_pair(PortRef adapter) {
  const auto id = static_cast<QueuePairId>(state_->pairs.size());
  state_->pairs.emplace_back(id, adapter);
  return id;
}

void Network::connect(QueuePairId id, const Connection& connection) {
  QueuePair& pair = state_->pairs.at(number(id));
  pair.connection = connection;
  pair.peer = &state_->pairs.at(number(connection.peer));
  state_->wiring.lay_ways(pair);
}

void Network::post(QueuePairId id, const Request& request) {
  QueuePair& pair = state_->pairs[number(id)];
  pair.add_request(request, state_->now + state_->hardware.adapter_delay.count());
  state_->offer_request(pair);
}

std::optional<Completion> Network::advance(Time until) { return state_->advance(until.count()); }

Time Network::now() const { return Time(state_->now); }

// A lane that has no weight never sends either, but it is starved, and waits for no other.
bool Network::is_deadlocked() const {
  const auto is_stuck = [](const Output& output) {
    return std::ranges::any_of(output.lanes, &Lane::lacks_credits);
  };
  const auto has_credits = [](const Output& output) {
    return std::ranges::any_of(output.lanes, [](const Lane& lane) { return lane.due != kNever; });
  };
  const auto& outputs = state_->wiring.outputs();
  return std::ranges::any_of(outputs, is_stuck) && std::ranges::none_of(outputs, has_credits);
}

Counters Network::counters(PortRef port) const {
  Counters counters;
  if (const Output* output = state_->wiring.find(port)) {
    counters = output->counters;
    Tick first_waiting = state_->now;
    for (const Lane& lane : output->lanes) first_waiting = std::min(first_waiting, lane.head_ready);
    counters.waited +=
        Time(std::max<Tick>(state_->now - std::max(first_waiting, output->free_at), 0));
  }
  const auto peer = state_->snapshot.fabric.port(port).peer;
  if (const Output* input = peer ? state_->wiring.find(*peer) : nullptr) {
    counters.bytes_received = input->counters.bytes_sent;
  }
  return counters;
}

std::uint64_t Network::bytes_delivered(QueuePairId id) const {
  return state_->pairs.at(number(id)).bytes_delivered;
}

std::uint64_t Network::packet_hops() const {
  std::uint64_t hops = 0;
  for (const Output& output : state_->wiring.outputs()) {
    if (!output.is_slot) hops += output.counters.packets_sent;
  }
  return hops;
}

const Assumptions& Network::assumptions() const { return state_->wiring.assumptions(); }

}  // namespace ibwarden::packets
