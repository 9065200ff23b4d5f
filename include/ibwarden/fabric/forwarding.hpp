#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden {

// What a gap calls a switch's table.
inline constexpr std::string_view kForwardingTable = "the forwarding table";

// One way through a node, which is what an SL-to-VL table is for. Input 0 is the node's own
// traffic.
struct Turn {
  PortRef output;
  PortNumber input{};

  auto operator<=>(const Turn&) const = default;
};

// What a snapshot knows of one switch's forwarding.
class KnownTable {
 public:
  KnownTable(const Snapshot& snapshot, NodeId node);

  // kNoRoute if the switch drops the LID, and nothing if that is not known. A dump may stop early,
  // so only SwitchInfo can say that the LIDs past a table's end are dropped.
  std::optional<PortNumber> output(Lid lid) const {
    if (number(lid) >= dropped_from_) return kNoRoute;
    return number(lid) < entries_.size() ? std::optional(entries_[number(lid)]) : std::nullopt;
  }
  std::span<const PortNumber> entries() const { return entries_; }

 private:
  std::span<const PortNumber> entries_;
  unsigned dropped_from_ = kHighestUnicastLid + 1;
};

}  // namespace ibwarden
