#pragma once

#include <memory>

#include "ibwarden/mad/transport.hpp"
#include "ibwarden/rollout/reading.hpp"

namespace ibwarden::monitor {

// Reopens the same local port after a failure. It never opens a different port, which could be on
// another fabric.
class WatchedPort {
 public:
  WatchedPort(std::unique_ptr<mad::Transport> opened, sweep::SweepRequest request,
              sweep::KeyRenewal renew_keys = {});

  // Without queries, it reads no QoS.
  Snapshot sweep(const rollout::QueryPlan& qos_queries);

 private:
  sweep::SweepRequest request_;
  sweep::KeyRenewal renew_keys_;
  std::unique_ptr<mad::Transport> transport_;
  mad::PortChoice choice_;
};

}  // namespace ibwarden::monitor
