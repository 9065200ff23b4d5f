#pragma once

#include <cstdint>
#include <vector>

#include "ibwarden/packets/hardware.hpp"
#include "ibwarden/packets/tables.hpp"

namespace ibwarden::packets {

// A bit for each lane.
using LaneSet = std::uint32_t;

// The unit of weights and of credits.
inline constexpr unsigned kBlockBytes = 64;

constexpr unsigned blocks_in(unsigned bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

// Chooses the lane of a port's next packet, by its two tables.
class Arbiter {
 public:
  Arbiter(const OutputTables& tables, const Hardware& hardware);

  // The lanes that have weight. The others never send.
  LaneSet lanes_with_weight() const { return high_.lanes | low_.lanes; }

  // `ready` has a lane with weight. The packet that is then sent must be charged.
  unsigned choose(LaneSet ready) {
    const bool in_low_turn = whole_entries_ && last_was_low_ && low_.goes_on(ready);
    const bool low_is_due = (ready & low_.lanes) != 0 && high_blocks_ >= high_limit_;
    last_was_low_ = in_low_turn || low_is_due || (ready & high_.lanes) == 0;
    return (last_was_low_ ? low_ : high_).choose(ready, carries_debt_);
  }

  void charge(unsigned payload_bytes, unsigned wire_bytes) {
    const unsigned blocks =
        blocks_in(counts_headers_ || payload_bytes == 0 ? wire_bytes : payload_bytes);
    Table& table = last_was_low_ ? low_ : high_;
    table.entries[table.at].balance -= static_cast<int>(blocks);
    high_blocks_ = last_was_low_ ? 0 : high_blocks_ + blocks;
  }

 private:
  struct Table {
    struct Entry {
      unsigned lane;
      int weight;
      int balance = 0;
    };

    Table(const ArbitrationTable& held, unsigned lane_count);

    bool goes_on(LaneSet ready) const {
      return entries[at].balance > 0 && (ready >> entries[at].lane & 1) != 0;
    }

    unsigned choose(LaneSet ready, bool carries_debt) {
      while (!goes_on(ready)) {
        if (!carries_debt || entries[at].balance > 0) entries[at].balance = 0;
        at = at + 1 == entries.size() ? 0 : at + 1;
        entries[at].balance += entries[at].weight;
      }
      return entries[at].lane;
    }

    std::vector<Entry> entries;  // only those that can send
    LaneSet lanes = 0;
    std::size_t at = 0;
  };

  Table high_;
  Table low_;
  std::uint64_t high_limit_;  // this and the next member count blocks
  std::uint64_t high_blocks_ = 0;
  bool last_was_low_ = false;
  bool whole_entries_;
  bool counts_headers_;
  bool carries_debt_;
};

}  // namespace ibwarden::packets
