#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "ibwarden/packets/hardware.hpp"
#include "ibwarden/packets/tables.hpp"

// A model of a lossless fabric, packet by packet, in virtual time. It has credits for each lane,
// and reliable connections that write and read. It has no timeouts: a packet that a port drops is
// never sent again, and one that waits for ever is never discarded.
namespace ibwarden::packets {

enum class QueuePairId : std::uint32_t {};

// One end's view of a connection. Its replies travel on its own SL, as its requests do.
struct Connection {
  QueuePairId peer{};
  Lid destination{};
  ServiceLevel sl{};
  unsigned mtu = 4096;
  unsigned reads_in_flight = 16;
  PartitionKey key = kDefaultKey;
  bool global = false;  // its packets carry a GRH
};

struct Request {
  enum class Kind : std::uint8_t { write, read };

  Kind kind = Kind::write;
  std::uint32_t bytes = 0;
  bool signalled = true;
  std::uint64_t id = 0;
};

struct Completion {
  QueuePairId queue_pair{};
  std::uint64_t id = 0;
};

struct Counters {
  std::uint64_t packets_sent = 0;
  std::uint64_t bytes_sent = 0;  // both byte counts include headers, as PortXmitData does
  std::uint64_t bytes_received = 0;
  Time waited{};  // idle with a packet to send, for lack of credits
};

// Only the ports that connections cross are built, so the fabric's size costs nothing.
class Network {
 public:
  // The snapshot must outlive it.
  Network(const Snapshot& snapshot, const Hardware& hardware, Faults faults = {});
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  QueuePairId add_queue_pair(PortRef adapter);
  // Both ends do this before either posts. Throws Error if the snapshot lacks a table on the way.
  void connect(QueuePairId id, const Connection& connection);
  void post(QueuePairId id, const Request& request);

  // Runs until the next completion, and returns it, or else until that time.
  std::optional<Completion> advance(Time until);
  Time now() const;
  // Packets are waiting for each other's credits, and nothing else moves.
  bool is_deadlocked() const;

  Counters counters(PortRef port) const;
  // What a queue pair's own packets have brought to its peer, with their headers.
  std::uint64_t bytes_delivered(QueuePairId id) const;
  // How often a packet has crossed a cable.
  std::uint64_t packet_hops() const;
  const Assumptions& assumptions() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ibwarden::packets
