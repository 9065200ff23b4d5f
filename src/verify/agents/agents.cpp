#include "agents.hpp"

#include <algorithm>
#include <condition_variable>

#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"
#include "protocol.hpp"
#include "slurm_nodes.hpp"
#include "slurm_step.hpp"

namespace ibwarden::verify {
namespace {

void require_open_files(std::size_t hosts, std::size_t for_each) {
  constexpr std::size_t kForOtherUses = 48 + Callback::kMostAddresses + Callback::kMostStrangers;
  const std::size_t needed = hosts * for_each + kForOtherUses;
  const std::size_t limit = os::allow_open_files(needed);
  if (limit >= needed) return;
  throw Error(fmt::format("agents on {} need {} open files here, and the hard limit is {}",
                          text::counted(hosts, "host"), text::with_commas(needed),
                          text::with_commas(limit)),
              "raise nofile in /etc/security/limits.conf, or test fewer hosts at a time");
}

}  // namespace

// The other constructors delegate to this one, so that the destructor runs if they throw.
Agents::Agents(Experiment experiment, Log log, bool needs_all)
    : experiment_(std::move(experiment)),
      log_(std::move(log)),
      needs_all_(needs_all),
      log_of_banners_([this](const std::string& line) {
        if (needs_all_ || ++banners_ == 1) log_(line);  // in a fleet, all are alike
      }) {}

Agents::Agents(Experiment experiment, const std::vector<HostAddress>& hosts, Log log)
    : Agents(std::move(experiment), std::move(log), true) {
  std::vector<std::string> names;
  for (const HostAddress& host : hosts) {
    links_.emplace_back(to_string(host), experiment_, log_of_banners_);
    names.push_back(host.name);
  }
  launch_each(names, {.fan_out = static_cast<unsigned>(hosts.size())});
}

Agents::Agents(Experiment experiment, const Launch& launch, Log log)
    : Agents(std::move(experiment), std::move(log), false) {
  std::vector<std::string> names;
  for (const WantedHost& host : launch.hosts) {
    links_.emplace_back(host.name, experiment_, log_of_banners_);
    names.push_back(host.name);
  }
  if (experiment_.launcher.kind == os::Launcher::Kind::srun) {
    require_open_files(names.size(), 1);
    launch_in_one_step(names, launch);
  } else {
    require_open_files(names.size(), 3);
    launch_each(names, launch);
  }
}

Agents::~Agents() {
  heartbeats_ = {};
  std::vector<os::RemoteProcess*> launchers;
  for (AgentLink& link : links_) {
    if (os::RemoteProcess* launcher = link.hang_up()) launchers.push_back(launcher);
  }
  os::RemoteProcess::finish_all(launchers, std::chrono::seconds(2));
}

void Agents::launch_each(const std::vector<std::string>& hosts, const Launch& launch) {
  start_heartbeats();
  for (std::size_t next = 0, reported = 0; reported < hosts.size();) {
    const auto has_room = [&] {
      return next < hosts.size() && awaited_.size() < std::max(launch.fan_out, 1U);
    };
    if (has_room()) {
      links_[next].launch(hosts[next]);
      await_greeting(next++);
    }
    if (!awaited_.empty()) listen(has_room() ? std::chrono::milliseconds(0) : kHeartbeat / 2, {});
    const std::size_t settled = next - awaited_.size();
    if (std::exchange(reported, settled) != settled && launch.on_progress) {
      launch.on_progress(settled, hosts.size());
    }
  }
}

void Agents::launch_in_one_step(const std::vector<std::string>& hosts, const Launch& launch) {
  constexpr int kMostSteps = 4;
  const SlurmNodes slurm(experiment_.patience);
  std::map<std::string, std::size_t> wanted;
  for (std::size_t agent = 0; agent < hosts.size(); ++agent) {
    if (const std::string why = slurm.why_unusable(hosts[agent]); !why.empty()) {
      links_[agent].refuse(why, "'sinfo --Node' and 'squeue' show the nodes that can be used");
    } else if (!wanted.emplace(hosts[agent], agent).second) {
      links_[agent].refuse("is named twice", "name each host once");
    }
  }
  for (int steps = 1; !wanted.empty(); ++steps) try_step(wanted, launch, steps < kMostSteps);
  if (launch.on_progress) launch.on_progress(hosts.size(), hosts.size());
  start_heartbeats();
  for (std::size_t agent = 0; agent < hosts.size(); ++agent) await_greeting(agent);
  while (!awaited_.empty()) listen(kHeartbeat / 2, {});
}

// Slurm gives up a whole step for one node where it cannot start a task.
void Agents::try_step(std::map<std::string, std::size_t>& wanted, const Launch& launch,
                      bool may_retry) {
  std::vector<std::string> nodes;
  nodes.reserve(wanted.size());
  for (const auto& [node, agent] : wanted) nodes.push_back(node);
  step_.reset();
  step_ = std::make_unique<SlurmStep>(experiment_, nodes, launch.callback);
  auto calls = step_->await_calls([&](std::size_t settled) {
    if (launch.on_progress)
      launch.on_progress(links_.size() - nodes.size() + settled, links_.size());
  });
  const auto spoilers =
      std::ranges::count_if(calls, [](const auto& one) { return one.second.spoilt_the_step; });
  const bool retries = may_retry && spoilers > 0;
  for (auto& [node, call] : calls) {
    if (retries && !call.spoilt_the_step) continue;
    AgentLink& link = links_[wanted.extract(node).mapped()];
    if (call.socket) {
      link.adopt(std::move(call.socket));
    } else {
      link.refuse(call.why_not, call.remedy);
    }
  }
  if (wanted.empty()) return;
  log_(fmt::format("srun could not start on {}; trying again with the other {}",
                   text::counted(spoilers, "node"), text::with_commas(wanted.size())));
}

void Agents::start_heartbeats() {
  heartbeats_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    // In small batches, since a burst to thousands would hold up a request that must be on time.
    constexpr std::size_t kBatches = 20;
    for (std::size_t batch = 0; !stop.stop_requested(); batch = (batch + 1) % kBatches) {
      for (std::size_t agent = batch; agent < links_.size() && !is_silent_; agent += kBatches) {
        links_[agent].send_heartbeat();
      }
      stopped.wait_for(lock, stop, kHeartbeat / kBatches, [] { return false; });
    }
  });
}

void Agents::await_greeting(std::size_t agent) {
  if (!links_[agent].loss()) poller_.watch(links_[agent].input(), agent);
  awaited_.insert(agent);
  settle(agent);
}

void Agents::ask(const std::vector<std::size_t>& agents, const Request& request, const Take& take) {
  for (const std::size_t agent : agents) send(agent, request);
  while (!awaited_.empty()) listen(kHeartbeat / 2, take);
}

std::chrono::nanoseconds Agents::ask_in_turn(const std::vector<std::size_t>& agents,
                                             const Request& request, const Take& take) {
  constexpr std::size_t kOnTheirWay = 16;
  // After this long an answer is slow for its own reasons, and others need not wait for it.
  constexpr std::chrono::milliseconds kLongestTurn{5};
  const auto began = os::Clock::now();
  std::deque<std::pair<std::size_t, os::Clock::time_point>> recent;
  for (const std::size_t agent : agents) {
    send(agent, request);
    recent.emplace_back(agent, os::Clock::now());
    do {
      listen(std::chrono::milliseconds(recent.size() < kOnTheirWay ? 0 : 1), take);
      std::erase_if(recent, [this, now = os::Clock::now(), kLongestTurn](const auto& turn) {
        return !awaited_.contains(turn.first) || now - turn.second > kLongestTurn;
      });
    } while (recent.size() == kOnTheirWay);
  }
  const auto took = os::Clock::now() - began;
  ask({}, request, take);
  return took;
}

void Agents::send(std::size_t agent, const Request& request) {
  AgentLink& link = links_.at(agent);
  if (link.loss()) return;
  is_silent_ = false;
  link.send(request(agent));
  awaited_.insert(agent);
  if (!link.flush()) unflushed_.insert(agent);
}

// The traffic stops at once, however long the caller then takes over its report.
void Agents::stop_if_interrupted() try {
  os::throw_if_interrupted();
} catch (const os::Interrupted&) {
  for (AgentLink& link : links_) link.hang_up();
  throw;
}

void Agents::listen(std::chrono::milliseconds timeout, const Take& take) {
  stop_if_interrupted();
  std::erase_if(unflushed_, [this](std::size_t agent) { return links_[agent].flush(); });
  if (!unflushed_.empty()) timeout = std::min(timeout, std::chrono::milliseconds(2));
  for (const std::size_t agent : poller_.wait(timeout)) hear(agent, take);
  if (os::Clock::now() < next_check_) return;
  if (step_) step_->drain();
  for (std::size_t agent = 0; agent < links_.size(); ++agent) {
    if (links_[agent].is_awaited()) hear(agent, take);
    links_[agent].check_health();
    settle(agent);
  }
  next_check_ = os::Clock::now() + kHeartbeat;
}

void Agents::hear(std::size_t agent, const Take& take) {
  AgentLink& link = links_[agent];
  if (const auto answer = link.hear()) {
    try {
      take(agent, *answer);
    } catch (const AgentRefusal&) {
      throw;
    } catch (const Error& error) {
      link.lose(fmt::format("sent a garbled answer: {:.200}", error.problems().front().cause));
    }
  }
  settle(agent);
}

void Agents::settle(std::size_t agent) {
  const AgentLink& link = links_[agent];
  if (!link.is_awaited()) awaited_.erase(agent);
  if (!link.loss() || !needs_all_) return;
  if (link.loss()->had_started) throw traffic::Fault({link.loss()->problem});
  throw Error({link.loss()->problem});
}

}  // namespace ibwarden::verify
