#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/sm/action.hpp"
#include "ibwarden/sweep/connection.hpp"

namespace ibwarden::sm {

struct KnownManager {
  std::string node;
  Guid guid{};

  bool operator==(const KnownManager&) const = default;
};

// What one look at the managers showed.
struct Look {
  enum class Kind : std::uint8_t {
    served,    // a master answers queries
    unserved,  // none does
    blind,     // this host cannot tell
  };

  Kind kind = Kind::blind;
  std::string why;  // the reason for `unserved` or `blind`
  std::vector<KnownManager> masters;
  std::vector<KnownManager> standbys;
};

struct Event {
  enum class Kind : std::uint8_t {
    master,
    standbys,
    split,
    lost,
    outage,
    recovered,
    blind,
    command
  };

  Kind kind{};
  std::string message;
};

std::string to_string(Event::Kind kind);

struct WatchTimes {
  sweep::Duration interval = std::chrono::seconds(1);
  sweep::Duration grace = std::chrono::seconds(10);     // without service, before it is an outage
  sweep::Duration recovery = std::chrono::seconds(10);  // with service, before the outage is over
  sweep::Duration rescan = std::chrono::minutes(10);    // between scans for new standbys
};

// Turns looks into events. It gives one `outage` and one `recovered` for each outage, however often
// the service comes and goes within it. Time spent blind counts towards neither.
class Watchdog {
 public:
  explicit Watchdog(WatchTimes times) : times_(times) {}

  std::vector<Event> observe(const Look& look, sweep::Instant now);
  // Whether this look would be taken for the start of an outage.
  bool would_raise_alarm(const Look& look, sweep::Instant now) const;

  // The last master that served, if any has.
  const std::optional<KnownManager>& master() const { return master_; }

 private:
  void note_managers(const Look& look, bool resumed, std::vector<Event>& events);

  WatchTimes times_;
  std::optional<Look::Kind> kind_;
  sweep::Instant since_;
  bool in_outage_ = false;
  bool split_ = false;
  std::optional<KnownManager> master_;
  std::optional<std::vector<KnownManager>> standbys_;
};

struct WatchPlan {
  WatchTimes times;
  // Each makes the command for an event, given its environment variables. Either may be empty.
  std::function<Action(const Environment&)> on_failure;
  std::function<Action(const Environment&)> on_recovery;
  std::function<void(const Event&)> tell;
  sweep::KeyRenewal renew_keys;
};

// Ends only by throwing, as os::Interrupted does.
[[noreturn]] void watch(const sweep::Connection& connection, const WatchPlan& plan);

}  // namespace ibwarden::sm
