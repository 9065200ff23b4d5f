#include "pairs.hpp"

#include <algorithm>

#include "ibwarden/fabric/by_cause.hpp"

namespace ibwarden::tenants {
namespace {

constexpr std::size_t kMostPairsOfGroupsInRows = 250'000;

std::vector<ListedGroup> listed_groups(const Snapshot& snapshot, const std::vector<PortRef>& from,
                                       const std::vector<PortRef>& to) {
  std::vector<PortRef> all;
  std::ranges::set_union(from, to, std::back_inserter(all));
  std::vector<ListedGroup> listed;
  for (Group& group : groups_of(snapshot, all)) {
    ListedGroup& one = listed.emplace_back(ListedGroup{std::move(group.access)});
    for (const PortRef port : group.ports) {
      if (std::ranges::binary_search(from, port)) one.from.push_back(port);
      if (std::ranges::binary_search(to, port)) one.to.push_back(port);
    }
    one.in_both = one.from.size() + one.to.size() - group.ports.size();
  }
  return listed;
}

std::uint64_t pairs_between(const ListedGroup& a, const ListedGroup& b) {
  return a.from.size() * b.to.size() - (&a == &b ? a.in_both : 0);
}

void add_rows_from(std::size_t from, Pairs& all) {
  const ListedGroup& a = all.groups[from];
  ByCause<std::pair<Relation, std::vector<unsigned>>, PairRow> rows;
  for (std::size_t to = 0; to < all.groups.size(); ++to) {
    const ListedGroup& b = all.groups[to];
    if (pairs_between(a, b) == 0) continue;
    const Relation relation = relation_of(a.access, b.access);
    PairRow& row = rows[{relation, partitions_with(relation, a.access, b.access)}];
    row.to.push_back(to);
    row.pairs += pairs_between(a, b);
  }
  for (const auto& [cause, row] : rows) {
    all.rows.push_back({from, row.to, cause.first, cause.second, row.pairs});
  }
}

}  // namespace

Pairs::Pairs(const Snapshot& snapshot, const std::vector<PortRef>& from,
             const std::vector<PortRef>& to)
    : groups(listed_groups(snapshot, from, to)) {
  for (Share& share : shares) share.from = share.to = std::vector<bool>(groups.size());
  std::size_t sources = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i].from.empty()) continue;
    for (std::size_t j = 0; j < groups.size(); ++j) {
      const std::uint64_t pairs = pairs_between(groups[i], groups[j]);
      if (pairs == 0) continue;
      Share& share = shares.at(number(relation_of(groups[i].access, groups[j].access)));
      share.pairs += pairs;
      share.from[i] = share.to[j] = true;
      count += pairs;
    }
    rows_are_whole = ++sources * groups.size() <= kMostPairsOfGroupsInRows;
    if (rows_are_whole) add_rows_from(i, *this);
  }
}

}  // namespace ibwarden::tenants
