#pragma once

#include <optional>
#include <vector>

#include "port.hpp"

namespace ibwarden::packets {

// VCRC and the delimiters, which a port's counters leave out.
inline constexpr unsigned kUncountedBytes = 4;

// One end of a reliable connection. It cuts its requests and its replies into packets.
class QueuePair {
 public:
  QueuePair(QueuePairId own_id, PortRef own_port) : id(own_id), port(own_port) {}

  void add_request(const Request& request, Tick ready);
  void add_acknowledgement(bool signalled, Tick ready);
  void add_read_response(std::uint32_t bytes, bool signalled, Tick ready);
  // Makes room for one more read from that time.
  void finish_read(Tick at);
  // The id of the oldest signalled request, which has just completed.
  std::uint64_t take_signal();

  std::optional<Packet> next_request();
  std::optional<Packet> next_reply();

  QueuePairId id;
  PortRef port;
  Connection connection;
  QueuePair* peer = nullptr;
  // Requests and replies wait apart at the adapter, and so each has its own copy of the way.
  std::vector<Step> request_way;  // both are empty if the adapter itself drops the SL
  std::vector<Step> reply_way;
  Queue requests;
  Queue replies;
  std::uint64_t bytes_delivered = 0;

 private:
  struct Message {
    Tick ready;
    std::uint32_t bytes;
    std::uint32_t sent;
    Packet::Role last;
    bool signalled;
  };

  Packet cut(Fifo<Message>& messages, const std::vector<Step>& way) const;

  Fifo<Message> posted_;
  Fifo<Message> owed_;
  Fifo<std::uint64_t> signals_;
  unsigned reads_ = 0;
  Fifo<Tick> reads_finished_;
};

}  // namespace ibwarden::packets
