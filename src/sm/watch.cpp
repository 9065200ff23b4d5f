#include "ibwarden/sm/watch.hpp"

#include <algorithm>
#include <list>

#include "checks.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "reach.hpp"

namespace ibwarden::sm {
namespace {

// Between scans, a look costs one request to this port, one to each manager and one to the SA.
class Sentry {
 public:
  Sentry(const Connection& connection, const WatchTimes& times)
      : connection_(connection), times_(times) {}

  Look look() {
    if (!reach_ || connection_.now() >= scanned_at_ + times_.rescan) return scan_and_look();
    const Look seen = poll();
    return is_map_doubtful(seen) ? scan_and_look() : seen;
  }

  Look scan_and_look() {
    scan();
    Look seen = reach_ ? poll() : Look{.why = "this host's own port does not answer"};
    explained_lid_ = sm_lid_;
    was_up_ = is_up_;
    return seen;
  }

 private:
  void scan() {
    Snapshot scanned = connection_.find_managers();
    scanned_at_ = connection_.now();
    // A manager that has stopped has no IsSM, and is likely to come back on the same port.
    for (const Manager& manager : scanned.managers.value()) known_.insert(manager.guid);
    map_ = std::move(scanned);
    reach_.reset();
    posts_.clear();
    if (!map_.origin.local_port) return;
    const Reach& reach = reach_.emplace(map_, connection_.request.keys);
    for (const NodeId id : map_.fabric.ids()) {
      for (const PortRef port : map_.fabric.ports_of(id)) {
        const Port& held = map_.fabric.port(port);
        const bool claims = held.settings && held.settings->has(Capability::is_sm);
        if ((claims || known_.contains(held.guid)) && reach.reaches(port)) posts_.push_back(port);
      }
    }
  }

  // A new master shows itself by changing the LID that this port points at.
  bool is_map_doubtful(const Look& seen) const {
    constexpr std::chrono::seconds kBetweenSearches{30};
    if (!is_up_) return false;
    if (!was_up_) return true;
    const bool is_due = connection_.now() >= scanned_at_ + kBetweenSearches;
    const bool has_moved = sm_lid_ != explained_lid_;
    if (seen.masters.empty()) return has_moved || is_due;
    return is_due && (has_moved || seen.kind == Look::Kind::blind);
  }

  Look poll() {
    const Reach& reach = reach_.value();
    mad::Pacing pacing = connection_.request.pacing;
    pacing.retries = std::min(pacing.retries, 2U);
    mad::Scheduler scheduler(connection_.transport, pacing);
    std::optional<Port> local;
    const auto read_local = [&] {
      local.reset();
      scheduler.submit_probe(reach.to(reach.local(), mad::port_info(reach.local().port)),
                             [&](const mad::Reply& reply) {
                               if (reply)
                                 local = decoded_port(map_.fabric, reach.local(), reply.data);
                             });
      scheduler.run();
      is_up_ = local && local->settings;
      was_up_ = was_up_ && is_up_;
      return is_up_;
    };
    const auto blind = [&] {
      return Look{.why = local ? "this host's own port is down"
                               : "this host's own port does not answer"};
    };
    if (!read_local()) return blind();

    std::vector<Manager> managers;
    for (const PortRef post : posts_) {
      scheduler.submit_probe(reach.to(post, mad::sm_info()), [&, post](const mad::Reply& reply) {
        auto manager = reply ? mad::decode_sm_info(reply.data) : std::nullopt;
        if (!manager) return;
        manager->port = post;
        managers.push_back(*manager);
      });
    }
    sm_lid_ = local.value().settings.value().sm_lid;
    const bool can_ask =
        is_unicast(local->lid) && is_unicast(sm_lid_) &&
        (local->state == PortState::active || reach.local().port == kManagementPort);
    bool answered = false;
    if (can_ask) {
      scheduler.submit_probe(administrator_probe(*local, sm_lid_), [&](const mad::Reply& reply) {
        answered = is_administrators_answer(reply);
      });
    }
    scheduler.run();
    // The silence may be our own, if the port went down meanwhile.
    if (!answered && !read_local()) return blind();
    return judged(std::move(managers), can_ask, answered);
  }

  Look judged(std::vector<Manager> managers, bool could_ask, bool answered) {
    Look seen;
    std::ranges::sort(managers, audit::outranks);
    for (const Manager& manager : managers) {
      const KnownManager known{name_of(map_.fabric, manager.port), manager.guid};
      if (manager.state == ManagerState::master) seen.masters.push_back(known);
      if (manager.state == ManagerState::standby) seen.standbys.push_back(known);
    }
    const std::size_t nodes = map_.fabric.nodes().size();
    if (answered) {
      seen.kind = Look::Kind::served;
      served_nodes_ = nodes;
    } else if (!seen.masters.empty() && !could_ask) {
      seen.why = "the master has not brought this host's own port up";
    } else if (nodes < 2 || (seen.masters.empty() && 2 * nodes < served_nodes_)) {
      // Starting a manager on an island would only make two of them.
      seen.why = "this host is cut off from most of the fabric";
    } else {
      seen.kind = Look::Kind::unserved;
      seen.why = seen.masters.empty() ? "no subnet manager is master"
                                      : fmt::format("the master on {} does not answer queries",
                                                    seen.masters[0].node);
    }
    return seen;
  }

  const Connection& connection_;
  const WatchTimes& times_;
  Snapshot map_;
  std::optional<Reach> reach_;
  Instant scanned_at_;
  std::set<Guid> known_;
  std::vector<PortRef> posts_;
  std::size_t served_nodes_ = 0;
  Lid sm_lid_{};
  Lid explained_lid_{};  // what it was at the last scan
  bool is_up_ = false;
  bool was_up_ = false;  // ever since the last scan
};

// The user's commands run beside the watching, so that one that hangs hides no later event.
class EventCommands {
 public:
  explicit EventCommands(const WatchPlan& plan) : plan_(plan) {}

  void start_for(const Event& event, const std::optional<KnownManager>& master) {
    const bool is_outage = event.kind == Event::Kind::outage;
    const auto& make = is_outage ? plan_.on_failure : plan_.on_recovery;
    if (!make || (!is_outage && event.kind != Event::Kind::recovered)) return;
    Action action = make({{"IBWARDEN_EVENT", to_string(event.kind)},
                          {"IBWARDEN_MESSAGE", event.message},
                          {"IBWARDEN_MASTER", master ? master->node : ""},
                          {"IBWARDEN_MASTER_GUID", master ? to_string(master->guid) : ""}});
    try {
      action.start();
      plan_.tell({Event::Kind::command, "started: " + action.text});
      running_.push_back(std::move(action));
    } catch (const Error& error) {
      plan_.tell({Event::Kind::command, fmt::format("could not start: {}", error.what())});
    }
  }

  void collect() {
    running_.remove_if([&](const Action& action) {
      const auto status = action.status();
      if (status) {
        plan_.tell(
            {Event::Kind::command, fmt::format("exited with status {}: {}", *status, action.text)});
      }
      return status.has_value();
    });
  }

 private:
  const WatchPlan& plan_;
  std::list<Action> running_;
};

}  // namespace

void watch(const Connection& connection, const WatchPlan& plan) {
  Sentry sentry(connection, plan.times);
  Watchdog watchdog(plan.times);
  EventCommands commands(plan);
  for (;;) {
    const Instant began = connection.now();
    Look look = sentry.look();
    // Before the alarm, the whole fabric is searched for a master that is not known yet.
    if (watchdog.would_raise_alarm(look, connection.now())) look = sentry.scan_and_look();
    const Instant now = connection.now();
    for (const Event& event : watchdog.observe(look, now)) {
      plan.tell(event);
      commands.start_for(event, watchdog.master());
    }
    connection.rest_until(began + plan.times.interval);
    commands.collect();
  }
}

}  // namespace ibwarden::sm
