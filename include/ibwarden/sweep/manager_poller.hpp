#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "ibwarden/sweep/connection.hpp"
#include "ibwarden/sweep/directed_routes.hpp"

namespace ibwarden::sweep {

// What polling has shown of one manager.
struct PolledManager {
  static constexpr unsigned kMissesToBeGone = 3;

  Manager manager;                  // as it last answered
  unsigned misses = 0;              // in a row
  Instant asked;                    // when the latest poll that has an outcome was sent
  Instant last_master;              // when the latest poll that it answered as master was sent
  std::optional<Instant> returned;  // after it was gone
  std::optional<Instant> discovering;
  Instant master_since;

  bool is_gone() const { return misses >= kMissesToBeGone; }
  bool is(ManagerState state) const { return !is_gone() && manager.state == state; }
};

// The newest master's progress towards serving the fabric.
struct Readiness {
  PortRef master;
  Instant since;
  std::optional<Instant> pointing;   // all of the sampled ports have its LID
  std::optional<Instant> answering;  // it has answered a path query

  std::optional<Instant> complete() const {
    return pointing && answering ? std::optional(std::max(*pointing, *answering)) : std::nullopt;
  }
};

// Follows a change of master as it happens. It polls the managers, and only while a new master is
// coming up a few ports and its SA, so its load does not grow with the fabric. A lost request
// delays nothing, because each question is repeated by the clock.
class ManagerPoller {
 public:
  static constexpr std::chrono::milliseconds kPeriod{50};

  // The snapshot has one master, and outlives this. The nodes of its host may go down with it.
  ManagerPoller(const Connection& connection, const Snapshot& snapshot,
                const std::set<NodeId>& masters_host);

  // Calls `done` after every reply, and at least once in each period. Throws os::Interrupted.
  void watch_until(const std::function<bool()>& done);
  // A manager that is gone is polled slowly, unless it is expected back.
  void expect(PortRef manager) { expected_ = manager; }

  Instant now() const { return connection_.now(); }
  const PolledManager& polled(PortRef manager) const { return polled_.at(manager); }
  std::vector<PortRef> masters() const;
  std::vector<PortRef> gone() const;
  const Readiness& readiness() const { return readiness_; }
  // One manager is master, and serves.
  bool is_settled() const;
  // This host's own port was down or silent at some time, so silence proved nothing.
  bool was_blind() const { return blind_; }

 private:
  struct Question {
    Instant last_sent;
    unsigned outstanding = 0;
    bool ever_sent = false;
  };

  struct PortReading {
    Port port;
    Instant asked;
  };

  using OnReply = std::function<void(Instant asked, const mad::Reply&)>;

  void ask_what_is_due();
  void ask(Question& question, Duration period, const std::function<mad::Request()>& request,
           OnReply on_reply);
  void on_sm_info(PortRef port, Instant asked, const mad::Reply& reply);
  void on_port_info(PortRef port, Instant asked, const mad::Reply& reply);
  bool points_at_master(PortRef port) const;

  const Connection& connection_;
  const Fabric& fabric_;
  DirectedRoutes routes_;
  std::map<PortRef, PolledManager> polled_;
  std::set<PortRef> samples_;
  std::map<PortRef, PortReading> readings_;
  Readiness readiness_;
  std::optional<PortRef> expected_;
  unsigned local_misses_ = 0;
  bool blind_ = false;

  // The state of the current call of watch_until().
  mad::Scheduler* scheduler_ = nullptr;
  bool finished_ = false;
  Instant next_due_;
  std::map<PortRef, Question> to_managers_;
  std::map<PortRef, Question> to_ports_;
  Question to_administrator_;
};

}  // namespace ibwarden::sweep
