#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <thread>

#include "ibwarden/os/poller.hpp"
#include "ibwarden/verify/rig.hpp"
#include "link.hpp"

namespace ibwarden::verify {

class SlurmStep;

// What an agent reported as an error, where that ends the run.
class AgentRefusal : public Error {
 public:
  using Error::Error;
};

// The agents of a run, on their hosts. They get heartbeats for as long as this lives, and end with
// it, or with the thread that started them.
class Agents {
 public:
  // For a run that needs them all. A failure to start is thrown as Error, and an agent that dies or
  // falls silent later as traffic::Fault.
  Agents(Experiment experiment, const std::vector<HostAddress>& hosts, Log log);
  // For a fleet, which goes on without those that are lost.
  Agents(Experiment experiment, const Launch& launch, Log log);
  Agents(const Agents&) = delete;
  Agents& operator=(const Agents&) = delete;
  ~Agents();

  const Experiment& experiment() const { return experiment_; }
  bool needs_all() const { return needs_all_; }
  std::size_t size() const { return links_.size(); }
  const AgentLink& operator[](std::size_t agent) const { return links_.at(agent); }

  using Request = std::function<text::Json(std::size_t agent)>;
  // If it throws an Error other than AgentRefusal, the answer was garbled, and the agent is lost.
  using Take = std::function<void(std::size_t agent, const text::Json& answer)>;

  // Returns once each of these agents has answered or is lost. Requests are made and answers taken
  // one at a time, since thousands of them at once would take hundreds of MB.
  void ask(const std::vector<std::size_t>& agents, const Request& request, const Take& take);
  // The same, but only a few requests are on their way at once, so that no answer waits here behind
  // others. Returns how long it took to send them all.
  std::chrono::nanoseconds ask_in_turn(const std::vector<std::size_t>& agents,
                                       const Request& request, const Take& take);

  // No heartbeats go out until the next request.
  void fall_silent() { is_silent_ = true; }

 private:
  Agents(Experiment experiment, Log log, bool needs_all);

  void launch_each(const std::vector<std::string>& hosts, const Launch& launch);
  void launch_in_one_step(const std::vector<std::string>& hosts, const Launch& launch);
  // `wanted` maps nodes to their agents. Each node that starts, or is given up, is removed from it.
  void try_step(std::map<std::string, std::size_t>& wanted, const Launch& launch, bool may_retry);
  void start_heartbeats();
  void stop_if_interrupted();
  void await_greeting(std::size_t agent);
  void send(std::size_t agent, const Request& request);
  void listen(std::chrono::milliseconds timeout, const Take& take);
  void hear(std::size_t agent, const Take& take);
  void settle(std::size_t agent);

  Experiment experiment_;
  Log log_;
  bool needs_all_;
  unsigned banners_ = 0;
  Log log_of_banners_;
  os::Poller poller_;
  std::unique_ptr<SlurmStep> step_;
  std::deque<AgentLink> links_;
  std::set<std::size_t> awaited_;
  std::set<std::size_t> unflushed_;
  os::Clock::time_point next_check_;
  std::atomic<bool> is_silent_ = false;
  std::jthread heartbeats_;
};

}  // namespace ibwarden::verify
