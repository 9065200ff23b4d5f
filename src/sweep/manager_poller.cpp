#include "ibwarden/sweep/manager_poller.hpp"

#include <algorithm>

#include "ibwarden/fabric/addressed.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "queries.hpp"

namespace ibwarden::sweep {
namespace {

constexpr std::chrono::milliseconds kPeriodWhileUnanswered{250};
constexpr std::chrono::milliseconds kIdlePeriod{500};
constexpr std::chrono::milliseconds kLongestWaitForReply{1000};

// Cuts the scheduler's waits short when a question falls due.
class WakingTransport final : public mad::Transport {
 public:
  WakingTransport(mad::Transport& inner, const Instant& alarm) : inner_(inner), alarm_(alarm) {}

  const mad::LocalPort& local_port() const override { return inner_.local_port(); }
  void send(const mad::Packet& packet, std::chrono::milliseconds timeout) override {
    inner_.send(packet, timeout);
  }
  std::optional<mad::Packet> receive(Instant until) override {
    return inner_.receive(std::min(until, alarm_));
  }
  Instant now() const override { return inner_.now(); }

 private:
  mad::Transport& inner_;
  const Instant& alarm_;
};

}  // namespace

ManagerPoller::ManagerPoller(const Connection& connection, const Snapshot& snapshot,
                             const std::set<NodeId>& masters_host)
    : connection_(connection),
      fabric_(snapshot.fabric),
      routes_(snapshot, connection.request.keys, sole_master(snapshot).value().port.node),
      samples_{routes_.local()},
      readiness_{sole_master(snapshot).value().port, connection.now()} {
  for (const Manager& manager : snapshot.managers.value()) {
    if (routes_.reaches(manager.port)) polled_[manager.port] = {.manager = manager};
  }
  // OpenSM configures ports in the order of their GUIDs, so sample the first port and the last.
  std::vector<PortRef> ports = addressed_ports(fabric_);
  std::erase_if(ports, [&](PortRef port) {
    return masters_host.contains(port.node) || port.node == readiness_.master.node ||
           !routes_.reaches(port);
  });
  if (ports.empty()) return;
  const auto [first, last] =
      std::ranges::minmax(ports, {}, [&](PortRef port) { return fabric_.port(port).guid; });
  samples_.insert({first, last});
}

void ManagerPoller::watch_until(const std::function<bool()>& done) {
  WakingTransport transport(connection_.transport, next_due_);
  mad::Scheduler scheduler(
      transport, {.timeout = std::min(connection_.request.pacing.timeout, kLongestWaitForReply),
                  .retries = 0});
  scheduler_ = &scheduler;
  finished_ = false;
  to_managers_.clear();
  to_ports_.clear();
  to_administrator_ = {};
  const auto step = [&](mad::Progress) {
    finished_ = finished_ || done();
    next_due_ = connection_.now() + kPeriod;
    if (!finished_) ask_what_is_due();
  };
  for (step({}); !finished_; step({})) {
    scheduler.run(step);
    if (!finished_) connection_.rest_until(next_due_);
  }
}

std::vector<PortRef> ManagerPoller::masters() const {
  std::vector<PortRef> ports;
  for (const auto& [port, seen] : polled_) {
    if (seen.is(ManagerState::master)) ports.push_back(port);
  }
  return ports;
}

std::vector<PortRef> ManagerPoller::gone() const {
  std::vector<PortRef> ports;
  for (const auto& [port, seen] : polled_) {
    if (seen.is_gone()) ports.push_back(port);
  }
  return ports;
}

bool ManagerPoller::is_settled() const {
  return readiness_.complete() && masters() == std::vector{readiness_.master} &&
         polled(readiness_.master).misses == 0;
}

void ManagerPoller::ask_what_is_due() {
  const auto period_for = [](const Question& question, bool urgent) {
    if (!urgent) return kIdlePeriod;
    return question.outstanding != 0 ? kPeriodWhileUnanswered : kPeriod;
  };
  for (const auto& entry : polled_) {
    const PortRef port = entry.first;
    Question& question = to_managers_[port];
    ask(
        question, period_for(question, !entry.second.is_gone() || port == expected_),
        [&] { return routes_.to(port, mad::sm_info()); },
        [this, port](Instant asked, const mad::Reply& reply) { on_sm_info(port, asked, reply); });
  }

  // A new master may move LIDs, its own and ours too, so those two are read until it serves.
  const bool coming_up =
      !readiness_.complete() && polled(readiness_.master).is(ManagerState::master);
  std::set<PortRef> ports = {routes_.local()};
  if (coming_up) {
    ports.insert(readiness_.master);
    std::ranges::copy_if(samples_, std::inserter(ports, ports.end()),
                         [&](PortRef port) { return !points_at_master(port); });
  }
  for (const PortRef port : ports) {
    Question& question = to_ports_[port];
    ask(
        question, period_for(question, coming_up),
        [&] { return routes_.to(port, mad::port_info(port.port)); },
        [this, port](Instant asked, const mad::Reply& reply) { on_port_info(port, asked, reply); });
  }

  // OpenSM drops queries until its first sweep has ended, so this does not wait for replies.
  if (!coming_up || readiness_.answering || !points_at_master(routes_.local())) return;
  const Port& local = readings_.at(routes_.local()).port;
  ask(
      to_administrator_, kPeriod,
      [&] { return administrator_probe(local, local.settings.value().sm_lid); },
      [this](Instant asked, const mad::Reply& reply) {
        if (asked >= readiness_.since && !readiness_.answering && is_administrators_answer(reply)) {
          readiness_.answering = connection_.now();
        }
      });
}

void ManagerPoller::ask(Question& question, Duration period,
                        const std::function<mad::Request()>& request, OnReply on_reply) {
  const Instant now = connection_.now();
  if (!question.ever_sent || now >= question.last_sent + period) {
    question = {now, question.outstanding + 1, true};
    scheduler_->submit_probe(
        request(), [this, &question, now, on_reply = std::move(on_reply)](const mad::Reply& reply) {
          --question.outstanding;
          if (!finished_) on_reply(now, reply);
        });
  }
  next_due_ = std::min(next_due_, question.last_sent + period);
}

void ManagerPoller::on_sm_info(PortRef port, Instant asked, const mad::Reply& reply) {
  PolledManager& seen = polled_.at(port);
  if (asked < seen.asked) return;  // a later poll has been answered already
  seen.asked = asked;
  const auto answer = reply ? mad::decode_sm_info(reply.data) : std::nullopt;
  if (!answer) {
    ++seen.misses;
  } else {
    const Instant now = connection_.now();
    if (seen.is_gone()) seen.returned = now;
    if (answer->state == ManagerState::discovering && !seen.is(ManagerState::discovering)) {
      seen.discovering = now;
    }
    if (answer->state == ManagerState::master) {
      seen.last_master = asked;
      if (!seen.is(ManagerState::master)) seen.master_since = now;
    }
    seen.manager = *answer;
    seen.manager.port = port;
    seen.misses = 0;
  }
  // Follow the newest master. If there are two and the newest steps down, follow the other.
  const std::vector<PortRef> all = masters();
  if (all.empty()) return;
  const PortRef newest =
      std::ranges::max(all, {}, [&](PortRef each) { return polled(each).master_since; });
  if (newest != readiness_.master || polled(newest).master_since > readiness_.since) {
    readiness_ = {newest, connection_.now()};
  }
}

void ManagerPoller::on_port_info(PortRef port, Instant asked, const mad::Reply& reply) {
  const bool is_local = port == routes_.local();
  if (is_local) local_misses_ = reply ? 0 : local_misses_ + 1;
  blind_ = blind_ || local_misses_ >= PolledManager::kMissesToBeGone;
  if (!reply || (readings_.contains(port) && asked < readings_.at(port).asked)) return;
  const Port read = decoded_port(fabric_, port, reply.data);
  readings_[port] = {read, asked};
  blind_ = blind_ || (is_local && !read.settings);
  if (readiness_.complete()) return;
  if (!std::ranges::all_of(samples_, [&](PortRef each) { return points_at_master(each); })) {
    readiness_.pointing.reset();
  } else if (!readiness_.pointing) {
    readiness_.pointing = connection_.now();
  }
}

bool ManagerPoller::points_at_master(PortRef port) const {
  const auto fresh = [&](PortRef which) -> const Port* {
    const auto found = readings_.find(which);
    const bool counts = found != readings_.end() && found->second.asked >= readiness_.since &&
                        found->second.port.settings && is_unicast(found->second.port.lid);
    return counts ? &found->second.port : nullptr;
  };
  const Port* sample = fresh(port);
  const Port* master = fresh(readiness_.master);
  return sample != nullptr && master != nullptr && sample->settings.value().sm_lid == master->lid;
}

}  // namespace ibwarden::sweep
