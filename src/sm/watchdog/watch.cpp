#include "ibwarden/sm/watch.hpp"

#include <list>

#include "observer.hpp"

namespace ibwarden::sm {
namespace {

// The user's commands run in the background, so that a command that hangs cannot hide a later
// event.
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

void watch(const sweep::Connection& connection, const WatchPlan& plan) {
  SubnetObserver observer(connection, plan.times, plan.renew_keys);
  Watchdog watchdog(plan.times);
  EventCommands commands(plan);
  for (;;) {
    const sweep::Instant began = connection.now();
    Look look = observer.look();
    // Before the alarm, the whole fabric is searched for a master that is not known yet.
    if (watchdog.would_raise_alarm(look, connection.now())) look = observer.scan_and_look();
    const sweep::Instant now = connection.now();
    for (const Event& event : watchdog.observe(look, now)) {
      plan.tell(event);
      commands.start_for(event, watchdog.master());
    }
    connection.rest_until(began + plan.times.interval);
    commands.collect();
  }
}

}  // namespace ibwarden::sm
