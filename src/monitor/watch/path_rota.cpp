#include "ibwarden/monitor/path_rota.hpp"

#include <algorithm>

#include "ibwarden/fabric/counterparts.hpp"

namespace ibwarden::monitor {

std::vector<PathQuery> PathRota::next(const qos::drift::Intent& intent, const Snapshot& snapshot) {
  using qos::drift::Breadth;
  std::vector<PathQuery> queries = path_queries(intent, snapshot, Breadth::rules);
  const std::vector<PathQuery> all = path_queries(intent, snapshot, Breadth::usual);
  const std::size_t turns = all.size() / kShare + 1;
  for (std::size_t i = turn_++ % turns; i < all.size(); i += turns) queries.push_back(all[i]);
  for (const PathQuery& query : wrong_) {
    if (const auto same = same_active_query(query, wrong_in_, snapshot.fabric))
      queries.push_back(*same);
  }
  drop_repeats(queries);
  return queries;
}

Report PathRota::check(const qos::drift::Intent& intent, const Snapshot& snapshot) {
  constexpr std::size_t kMostOfOneCause = 50;
  qos::drift::Result result = compare(intent, snapshot);
  std::vector<PathQuery> wrong;
  for (const qos::drift::Difference& difference : result.differences) {
    const std::size_t kept = std::min(difference.queries.size(), kMostOfOneCause);
    std::copy_n(difference.queries.begin(), kept, std::back_inserter(wrong));
  }
  // If the SA did not answer, the queries that were wrong may still be wrong, so they are kept.
  if (snapshot.complete() || !wrong.empty()) {
    wrong_ = std::move(wrong);
    wrong_in_ = wrong_.empty() ? Fabric() : snapshot.fabric;
  }
  return std::move(result.report);
}

}  // namespace ibwarden::monitor
