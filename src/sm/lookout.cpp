#include "lookout.hpp"

#include <algorithm>

#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/mad/attributes.hpp"

namespace ibwarden::sm {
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

PortRef first_master_of(const Snapshot& snapshot) {
  return audit::managers_in(snapshot, ManagerState::master).at(0).port;
}

}  // namespace

Lookout::Lookout(const Connection& connection, const Snapshot& snapshot,
                 const std::set<NodeId>& doomed)
    : connection_(connection),
      fabric_(snapshot.fabric),
      reach_(snapshot, connection.request.keys, first_master_of(snapshot).node),
      samples_{reach_.local()},
      service_{first_master_of(snapshot), connection.now()} {
  for (const Manager& manager : snapshot.managers.value()) {
    if (reach_.reaches(manager.port)) sightings_[manager.port] = {.manager = manager};
  }
  // OpenSM tells the ports in the order of their GUIDs, so these are its first and its last.
  std::vector<PortRef> ports = addressed_ports(fabric_);
  std::erase_if(ports, [&](PortRef port) {
    return doomed.contains(port.node) || port.node == service_.master.node || !reach_.reaches(port);
  });
  if (ports.empty()) return;
  const auto [first, last] =
      std::ranges::minmax(ports, {}, [&](PortRef port) { return fabric_.port(port).guid; });
  samples_.insert({first, last});
}

void Lookout::watch_until(const std::function<bool()>& done) {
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

std::vector<PortRef> Lookout::masters() const {
  std::vector<PortRef> ports;
  for (const auto& [port, sighting] : sightings_) {
    if (sighting.is(ManagerState::master)) ports.push_back(port);
  }
  return ports;
}

std::vector<PortRef> Lookout::gone() const {
  std::vector<PortRef> ports;
  for (const auto& [port, sighting] : sightings_) {
    if (sighting.is_gone()) ports.push_back(port);
  }
  return ports;
}

bool Lookout::is_settled() const {
  return service_.complete() && masters() == std::vector{service_.master} &&
         sighting(service_.master).misses == 0;
}

void Lookout::ask_what_is_due() {
  const auto period_for = [](const Question& question, bool urgent) {
    return !urgent ? kIdlePeriod : question.outstanding != 0 ? kPeriodWhileUnanswered : kPeriod;
  };
  for (const auto& entry : sightings_) {
    const PortRef port = entry.first;
    Question& question = to_managers_[port];
    ask(
        question, period_for(question, !entry.second.is_gone() || port == expected_),
        [&] { return reach_.to(port, mad::sm_info()); },
        [this, port](Instant asked, const mad::Reply& reply) { on_sm_info(port, asked, reply); });
  }

  // A new master may move LIDs, its own and ours too, so those two are read until it serves.
  const bool coming_up = !service_.complete() && sighting(service_.master).is(ManagerState::master);
  std::set<PortRef> ports = {reach_.local()};
  if (coming_up) {
    ports.insert(service_.master);
    std::ranges::copy_if(samples_, std::inserter(ports, ports.end()),
                         [&](PortRef port) { return !points_at_master(port); });
  }
  for (const PortRef port : ports) {
    Question& question = to_ports_[port];
    ask(
        question, period_for(question, coming_up),
        [&] { return reach_.to(port, mad::port_info(port.port)); },
        [this, port](Instant asked, const mad::Reply& reply) { on_port_info(port, asked, reply); });
  }

  // OpenSM drops queries until its first sweep has ended, so this does not wait for replies.
  if (!coming_up || service_.answering || !points_at_master(reach_.local())) return;
  const Port& local = readings_.at(reach_.local()).port;
  ask(
      to_administrator_, kPeriod,
      [&] { return administrator_probe(local, local.settings.value().sm_lid); },
      [this](Instant asked, const mad::Reply& reply) {
        if (asked >= service_.since && !service_.answering && is_administrators_answer(reply)) {
          service_.answering = connection_.now();
        }
      });
}

void Lookout::ask(Question& question, Duration period, const std::function<mad::Request()>& request,
                  OnReply on_reply) {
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

void Lookout::on_sm_info(PortRef port, Instant asked, const mad::Reply& reply) {
  Sighting& seen = sightings_.at(port);
  if (asked < seen.asked) return;  // a later poll has told more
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
  // The newest master is the one to follow; of two, the other is followed once that one gives up.
  const std::vector<PortRef> all = masters();
  if (all.empty()) return;
  const PortRef newest =
      std::ranges::max(all, {}, [&](PortRef each) { return sighting(each).master_since; });
  if (newest != service_.master || sighting(newest).master_since > service_.since) {
    service_ = {newest, connection_.now()};
  }
}

void Lookout::on_port_info(PortRef port, Instant asked, const mad::Reply& reply) {
  const bool is_local = port == reach_.local();
  if (is_local) local_misses_ = reply ? 0 : local_misses_ + 1;
  blind_ = blind_ || local_misses_ >= Sighting::kMissesToBeGone;
  if (!reply || (readings_.contains(port) && asked < readings_.at(port).asked)) return;
  const Port read = decoded_port(fabric_, port, reply.data);
  readings_[port] = {read, asked};
  blind_ = blind_ || (is_local && !read.settings);
  if (service_.complete()) return;
  if (!std::ranges::all_of(samples_, [&](PortRef each) { return points_at_master(each); })) {
    service_.pointing.reset();
  } else if (!service_.pointing) {
    service_.pointing = connection_.now();
  }
}

bool Lookout::points_at_master(PortRef port) const {
  const auto fresh = [&](PortRef which) -> const Port* {
    const auto found = readings_.find(which);
    const bool counts = found != readings_.end() && found->second.asked >= service_.since &&
                        found->second.port.settings && is_unicast(found->second.port.lid);
    return counts ? &found->second.port : nullptr;
  };
  const Port* sample = fresh(port);
  const Port* master = fresh(service_.master);
  return sample != nullptr && master != nullptr && sample->settings.value().sm_lid == master->lid;
}

}  // namespace ibwarden::sm
