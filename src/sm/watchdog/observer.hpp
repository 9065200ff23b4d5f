#pragma once

#include <set>

#include "ibwarden/sm/watch.hpp"
#include "ibwarden/sweep/managers.hpp"

namespace ibwarden::sm {

// Says whether the subnet is served. It polls the known managers, and scans the fabric only when
// there may be others.
class SubnetObserver {
 public:
  SubnetObserver(sweep::Connection connection, const WatchTimes& times,
                 sweep::KeyRenewal renew_keys)
      : connection_(std::move(connection)), times_(times), renew_keys_(std::move(renew_keys)) {}

  Look look();
  Look scan_and_look();

 private:
  void follow_keys();
  void scan();
  bool is_scan_doubtful(const Look& seen) const;
  Look poll();
  Look judged(sweep::ManagerPoll poll);

  sweep::Connection connection_;
  const WatchTimes& times_;
  sweep::KeyRenewal renew_keys_;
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
