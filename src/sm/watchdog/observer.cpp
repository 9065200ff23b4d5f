#include "observer.hpp"

#include <algorithm>

#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/master.hpp"
#include "status/checks.hpp"

namespace ibwarden::sm {

Look SubnetObserver::look() {
  follow_keys();
  if (!routes_ || connection_.now() >= scanned_at_ + times_.rescan) return scan_and_look();
  const Look seen = poll();
  return is_scan_doubtful(seen) ? scan_and_look() : seen;
}

Look SubnetObserver::scan_and_look() {
  follow_keys();
  scan();
  Look seen = routes_ ? poll() : judged({});
  sm_lid_at_scan_ = sm_lid_;
  was_up_ = is_up_;
  return seen;
}

// Directed routes store their ports' M_Keys, so new keys need new routes. A scan with gaps may have
// been made with keys that were stale.
void SubnetObserver::follow_keys() {
  if (!renew_keys_ || !renew_keys_(connection_.request.keys)) return;
  if (routes_ && scanned_.complete()) {
    routes_.emplace(scanned_, connection_.request.keys);
  } else {
    routes_.reset();
  }
}

void SubnetObserver::scan() {
  scanned_ = connection_.find_managers();
  scanned_at_ = connection_.now();
  // A manager that has stopped has no IsSM, and is likely to come back on the same port.
  for (const Manager& manager : scanned_.managers.value()) known_managers_.insert(manager.guid);
  routes_.reset();
  polled_ports_.clear();
  if (!scanned_.origin.local_port) return;
  const sweep::DirectedRoutes& routes = routes_.emplace(scanned_, connection_.request.keys);
  for (const NodeId id : scanned_.fabric.ids()) {
    for (const PortRef port : scanned_.fabric.ports_of(id)) {
      const Port& held = scanned_.fabric.port(port);
      const bool claims = held.settings && held.settings->has(Capability::is_sm);
      if ((claims || known_managers_.contains(held.guid)) && routes.reaches(port))
        polled_ports_.push_back(port);
    }
  }
}

// A new master shows itself by changing the LID that this port points at.
bool SubnetObserver::is_scan_doubtful(const Look& seen) const {
  constexpr std::chrono::seconds kBetweenSearches{30};
  if (!is_up_) return false;
  if (!was_up_) return true;
  const bool is_due = connection_.now() >= scanned_at_ + kBetweenSearches;
  const bool has_moved = sm_lid_ != sm_lid_at_scan_;
  if (seen.masters.empty()) return has_moved || is_due;
  return is_due && (has_moved || seen.kind == Look::Kind::blind);
}

Look SubnetObserver::poll() {
  sweep::ManagerPoll poll =
      sweep::poll_managers(connection_, scanned_.fabric, routes_.value(), polled_ports_);
  is_up_ = poll.local_link == sweep::ManagerPoll::LocalLink::up;
  was_up_ = was_up_ && is_up_;
  if (is_up_) sm_lid_ = poll.sm_lid;
  return judged(std::move(poll));
}

Look SubnetObserver::judged(sweep::ManagerPoll poll) {
  using LocalLink = sweep::ManagerPoll::LocalLink;
  if (poll.local_link == LocalLink::unanswered)
    return {.why = "this host's own port does not answer"};
  if (poll.local_link == LocalLink::down) return {.why = "this host's own port is down"};
  Look seen;
  std::ranges::sort(poll.managers, outranks);
  for (const Manager& manager : poll.managers) {
    const KnownManager known{name_of(scanned_.fabric, manager.port), manager.guid};
    if (manager.state == ManagerState::master) seen.masters.push_back(known);
    if (manager.state == ManagerState::standby) seen.standbys.push_back(known);
  }
  const std::size_t nodes = scanned_.fabric.nodes().size();
  if (poll.administrator_answers == true) {
    seen.kind = Look::Kind::served;
    served_nodes_ = nodes;
  } else if (!seen.masters.empty() && !poll.administrator_answers.has_value()) {
    seen.why = "the master has not brought this host's own port up";
  } else if (nodes < 2 || (seen.masters.empty() && 2 * nodes < served_nodes_)) {
    // The master may be serving the rest of the fabric, so starting a manager here would make two
    // masters.
    seen.why = "this host is cut off from most of the fabric";
  } else {
    seen.kind = Look::Kind::unserved;
    seen.why = seen.masters.empty()
                   ? "no subnet manager is master"
                   : fmt::format("the master on {} does not answer queries", seen.masters[0].node);
  }
  return seen;
}

}  // namespace ibwarden::sm
