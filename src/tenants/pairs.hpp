#pragma once

#include <array>

#include "ibwarden/tenants/access.hpp"

namespace ibwarden::tenants {

// Ports of one Access, as two lists hold them.
struct ListedGroup {
  Access access;
  std::vector<PortRef> from;
  std::vector<PortRef> to;
  std::size_t in_both = 0;
};

// The pairs from one group's ports that have one relation, in the same partitions.
struct PairRow {
  std::size_t from = 0;  // a group, as are the next
  std::vector<std::size_t> to;
  Relation relation{};
  std::vector<unsigned> partitions;
  std::uint64_t pairs = 0;
};

// Every ordered pair of different ports, from one list to another. Ports with one Access are judged
// once, so the time grows with the square of the number of groups, and not of ports.
struct Pairs {
  // Those that have one relation.
  struct Share {
    std::uint64_t pairs = 0;
    std::vector<bool> from;  // by group, as is the next
    std::vector<bool> to;
  };

  // The lists are in order.
  Pairs(const Snapshot& snapshot, const std::vector<PortRef>& from, const std::vector<PortRef>& to);

  const Share& with(Relation relation) const { return shares.at(number(relation)); }

  std::vector<ListedGroup> groups;
  std::uint64_t count = 0;
  std::array<Share, number(Relation::inactive) + 1> shares;
  std::vector<PairRow> rows;
  bool rows_are_whole = true;  // with thousands of groups, only the first have rows
};

}  // namespace ibwarden::tenants
