#include "ibwarden/monitor/watched_port.hpp"

namespace ibwarden::monitor {

WatchedPort::WatchedPort(std::unique_ptr<mad::Transport> opened, sweep::SweepRequest request)
    : request_(std::move(request)),
      transport_(std::move(opened)),
      choice_{transport_->local_port().device, transport_->local_port().number} {}

Snapshot WatchedPort::sweep(const rollout::QueryPlan& qos_queries) {
  auto transport = transport_ ? std::move(transport_) : mad::open_umad(choice_);
  Snapshot snapshot = qos_queries ? rollout::read_qos(*transport, request_, qos_queries)
                                  : sweep::sweep(*transport, request_);
  // A driver that was reloaded leaves the old descriptor silent.
  if (!snapshot.fabric.nodes().empty()) transport_ = std::move(transport);
  return snapshot;
}

}  // namespace ibwarden::monitor
