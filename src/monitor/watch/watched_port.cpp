#include "ibwarden/monitor/watched_port.hpp"

namespace ibwarden::monitor {

WatchedPort::WatchedPort(std::unique_ptr<mad::Transport> opened, sweep::SweepRequest request,
                         sweep::KeyRenewal renew_keys)
    : request_(std::move(request)),
      renew_keys_(std::move(renew_keys)),
      transport_(std::move(opened)),
      choice_{transport_->local_port().device, transport_->local_port().number} {}

Snapshot WatchedPort::sweep(const rollout::QueryPlan& qos_queries) {
  auto transport = transport_ ? std::move(transport_) : mad::open_umad(choice_);
  const auto read = [&] {
    return qos_queries ? rollout::read_qos(*transport, request_, qos_queries)
                       : sweep::sweep(*transport, request_);
  };
  if (renew_keys_) renew_keys_(request_.keys);
  Snapshot snapshot = read();
  // The keys may have rotated while the sweep ran.
  if (!snapshot.complete() && renew_keys_ && renew_keys_(request_.keys)) snapshot = read();
  // A driver that was reloaded leaves the old descriptor silent.
  if (!snapshot.fabric.nodes().empty()) transport_ = std::move(transport);
  return snapshot;
}

}  // namespace ibwarden::monitor
