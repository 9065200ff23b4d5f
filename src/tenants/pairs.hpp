#pragma once

#include <array>

#include "ibwarden/tenants/access.hpp"

namespace ibwarden::tenants {

// The ports in the FROM and TO lists that have the same Access.
struct ListedGroup {
  Access access;
  std::vector<PortRef> from;
  std::vector<PortRef> to;
  std::size_t in_both = 0;
};

// The pairs from one group's ports that have one relation, in the same partitions.
struct PairRow {
  std::size_t from = 0;  // `from` and `to` are indices of groups
  std::vector<std::size_t> to;
  Relation relation{};
  std::vector<unsigned> partitions;
  std::uint64_t pairs = 0;
};

// Every ordered pair of different ports, from one list to another. Ports with one Access are judged
// once, so the time grows with the square of the number of groups, and not of ports.
struct Pairs {
  // The pairs that have one relation.
  struct Share {
    std::uint64_t pairs = 0;
    std::vector<bool> from;  // `from` and `to` are indexed by group
    std::vector<bool> to;
  };

  // Both lists must be sorted.
  Pairs(const Snapshot& snapshot, const std::vector<PortRef>& from, const std::vector<PortRef>& to);

  const Share& with(Relation relation) const { return shares.at(number(relation)); }

  std::vector<ListedGroup> groups;
  std::uint64_t count = 0;
  std::array<Share, number(Relation::inactive) + 1> shares;
  std::vector<PairRow> rows;
  bool rows_are_whole = true;  // with thousands of groups, only the first have rows
};

}  // namespace ibwarden::tenants
