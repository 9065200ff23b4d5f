#pragma once

#include <set>

#include "ibwarden/sm/watch.hpp"
#include "ibwarden/sweep/managers.hpp"

namespace ibwarden::sm {

// Says whether the subnet is served. It polls the known managers, and scans the fabric only when
// there may be others.
class SubnetObserver {
 public:
  SubnetObserver(const sweep::Connection& connection, const WatchTimes& times)
      : connection_(connection), times_(times) {}

  Look look();
  Look scan_and_look();

 private:
  void scan();
  bool is_scan_doubtful(const Look& seen) const;
  Look poll();
  Look judged(sweep::ManagerPoll poll);

  const sweep::Connection& connection_;
  const WatchTimes& times_;
  Snapshot scanned_;
  std::optional<sweep::DirectedRoutes> routes_;
  sweep::Instant scanned_at_;
  std::set<Guid> known_managers_;
  std::vector<PortRef> polled_ports_;
  std::size_t served_nodes_ = 0;
  Lid sm_lid_{};
  Lid sm_lid_at_scan_{};
  bool is_up_ = false;
  bool was_up_ = false;  // ever since the last scan
};

}  // namespace ibwarden::sm
