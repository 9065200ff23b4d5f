#pragma once

#include "agents.hpp"

namespace ibwarden::verify {

// One of the requests that go out together: for the sending or the receiving ends on an adapter.
struct AdapterRequest {
  std::size_t adapter = 0;
  bool receives = false;
  std::function<text::Json::Object()> make;
  std::function<void(const text::Json&)> take;  // may be empty
  // Points to the job's failure, where errors are stored. No request is sent for a job that has
  // failed.
  std::string* failure = nullptr;
};

// The ports that a run's agents have opened, in the order of their hosts.
class Adapters {
 public:
  // One agent and one port for each address. Whatever goes wrong, now or later, is thrown. An agent
  // exits if it hears nothing for the patience.
  Adapters(const Experiment& experiment, const std::vector<HostAddress>& hosts,
           std::chrono::nanoseconds agents_patience, const Log& log);
  // One agent to a host. Throws Error only if no port at all could be opened.
  Adapters(const Experiment& experiment, const Launch& launch, const Log& log);

  Agents& agents() { return agents_; }
  const std::vector<Party>& parties() const { return parties_; }
  std::size_t agent_of(std::size_t adapter) const { return places_.at(adapter).agent; }
  // Present if its flows connect through RDMA-CM.
  const std::optional<std::string>& ip_of(std::size_t adapter) const {
    return places_.at(adapter).ip;
  }
  bool is_alive(std::size_t adapter) const { return !agents_[agent_of(adapter)].loss(); }
  std::vector<Absentee> absentees() const;

  // Sends all requests at once, and returns when each is answered or has failed.
  void ask(const std::vector<AdapterRequest>& requests);

 private:
  struct Place {
    std::size_t agent;
    std::size_t index;  // among the ports of its agent
    std::optional<std::string> ip;
  };

  void open(const std::vector<WantedHost>& hosts, const text::Json::Object& terms);
  void note_missing(std::size_t agent, const WantedHost& host, const text::Json& missing);
  void take_answer(const AdapterRequest& request, const text::Json& answer) const;
  void note_losses(const std::vector<AdapterRequest>& requests) const;
  // Nothing unless the answer is an error. Throws it if the run needs every agent.
  std::optional<Problem> problem_in(std::size_t agent, const text::Json& answer) const;

  Agents agents_;
  std::vector<Party> parties_;
  std::vector<Place> places_;
  std::vector<std::vector<Absentee>> unopened_;  // by agent
};

}  // namespace ibwarden::verify
