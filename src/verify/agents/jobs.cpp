#include "jobs.hpp"

#include <algorithm>

#include "clocks.hpp"
#include "design.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;
using AdapterRequests = std::vector<AdapterRequest>;

// The ends of one job's flows, and the requests that connect them.
class Wiring {
 public:
  Wiring(const Adapters& adapters, Job& job, std::optional<std::size_t> victim)
      : adapters_(adapters), job_(job) {
    for (const std::size_t sender : job.senders) members_.push_back({sender, false});
    members_.push_back({job.receiver, true});
    if (victim) members_.push_back({*victim, true});
    for (std::size_t sender = 0; sender < senders(); ++sender) {
      if (const auto problem = why_unconnectable(adapters, job.senders[sender], job.receiver)) {
        job.failure = to_string(*problem);
      }
      for (const PlannedFlow& flow : job.flows.at(sender)) {
        const std::size_t target = senders() + (flow.to_victim ? 1 : 0);
        const std::size_t far_index = members_.at(target).ends.size();
        members_[target].ends.push_back({&flow, sender, members_[sender].ends.size()});
        members_[sender].ends.push_back({&flow, target, far_index});
      }
    }
  }

  void prepare(AdapterRequests& requests) {
    for (Member& member : members_) {
      add(
          requests, member, [this, &member] { return preparation_of(member); },
          [&member](const Json& answer) {
            member.addresses =
                one_for_each(member, items_of(answer.at("addresses"), traffic::address_from));
          });
    }
  }

  // With RDMA-CM the receivers only listen, and the calls follow.
  void connect(AdapterRequests& requests) {
    for (Member& member : members_) {
      if (!uses_rdma_cm()) {
        add(requests, member, [this, &member] {
          return Json::Object{{"do", "connect"}, {"peers", peers_of(member.ends)}};
        });
      } else if (member.receives) {
        add(
            requests, member, [] { return Json::Object{{"do", "listen"}}; },
            [&member](const Json& answer) {
              member.ports = one_for_each(member, answer.at("ports").as_array());
            });
      }
    }
  }

  // One sender at a time, since a call that the receiver leaves waiting times out.
  void call(AdapterRequests& requests, std::size_t sender) {
    if (!uses_rdma_cm() || sender >= senders()) return;
    add(requests, members_[sender], [this, &ends = members_[sender].ends] {
      const auto ip = [&](const End& end) { return adapters_.ip_of(members_[end.peer].adapter); };
      const auto port = [&](const End& end) { return members_[end.peer].ports[end.far_index]; };
      return Json::Object{{"do", "dial"},
                          {"ips", array_of(ends, ip)},
                          {"peers", peers_of(ends)},
                          {"ports", array_of(ends, port)}};
    });
    for (const Member& target : std::span(members_).subspan(senders())) {
      add(requests, target, [this, &target, sender] {
        std::vector<End> callers = target.ends;
        std::erase_if(callers, [&](const End& end) { return end.peer != sender; });
        return Json::Object{{"do", "accept"}, {"peers", peers_of(callers)}};
      });
    }
  }

 private:
  struct End {
    const PlannedFlow* flow;
    std::size_t peer;       // the member that has the other end
    std::size_t far_index;  // among that member's ends
  };

  struct Member {
    std::size_t adapter;
    bool receives;
    std::vector<End> ends;
    std::vector<traffic::Address> addresses;
    Json::Array ports;  // at which it listens
  };

  std::size_t senders() const { return job_.senders.size(); }
  bool uses_rdma_cm() const { return adapters_.ip_of(job_.receiver).has_value(); }

  template <typename Item>
  static std::vector<Item> one_for_each(const Member& member, std::vector<Item> items) {
    if (items.size() != member.ends.size()) throw Error("some flows have no end", "");
    return items;
  }

  void add(AdapterRequests& requests, const Member& member, std::function<Json::Object()> make,
           std::function<void(const Json&)> take = {}) {
    requests.push_back(
        {member.adapter, member.receives, std::move(make), std::move(take), &job_.failure});
  }

  Json::Object preparation_of(const Member& member) const {
    const auto spec = [&](const End& end) {
      return to_json(member.receives ? far_end_of(end.flow->spec) : end.flow->spec);
    };
    const auto role = [](const End& end) {
      return Json::Object{{"class", end.flow->promise},
                          {"pace", end.flow->messages_per_second},
                          {"probe", end.flow->is_probe},
                          {"victim", end.flow->to_victim}};
    };
    Json::Object request = {{"do", "prepare"}, {"partition", job_.partition}};
    request.emplace_back("flows", array_of(member.ends, spec));
    request.emplace_back("roles", member.receives ? Json::Array{} : array_of(member.ends, role));
    return request;
  }

  Json::Array peers_of(const std::vector<End>& ends) const {
    return array_of(
        ends, [&](const End& end) { return to_json(members_[end.peer].addresses[end.far_index]); });
  }

  const Adapters& adapters_;
  Job& job_;
  std::vector<Member> members_;  // the senders, the receiver, and perhaps the victim
};

std::vector<std::size_t> agents_at_work(const Adapters& adapters, std::span<const Job> jobs) {
  std::set<std::size_t> agents;
  for (const Job& job : jobs) {
    if (!job.failure.empty()) continue;
    for (const std::size_t sender : job.senders) agents.insert(adapters.agent_of(sender));
    agents.insert(adapters.agent_of(job.receiver));
  }
  return {agents.begin(), agents.end()};
}

}  // namespace

std::optional<Problem> why_unconnectable(const Adapters& adapters, std::size_t one,
                                         std::size_t other) {
  if (adapters.ip_of(one).has_value() == adapters.ip_of(other).has_value()) return std::nullopt;
  return Problem{{},
                 fmt::format("{} and {} cannot connect, because only one of them is iWARP",
                             adapters.parties()[one].label(), adapters.parties()[other].label()),
                 "name the devices, as in HOST:DEVICE"};
}

void connect_jobs(Adapters& adapters, std::span<Job> jobs, std::optional<std::size_t> victim) {
  std::deque<Wiring> wirings;
  for (Job& job : jobs) wirings.emplace_back(adapters, job, victim);
  const auto take_step = [&](auto step, auto... more) {
    AdapterRequests requests;
    for (Wiring& wiring : wirings) (wiring.*step)(requests, more...);
    adapters.ask(requests);
    return !requests.empty();
  };
  take_step(&Wiring::prepare);
  take_step(&Wiring::connect);
  std::size_t sender = 0;
  while (take_step(&Wiring::call, sender)) ++sender;
}

void measure_jobs(Adapters& adapters, std::span<Job> jobs) {
  const AgentClocks clocks(adapters.agents(), agents_at_work(adapters, jobs));
  os::Clock::time_point start;
  AdapterRequests requests;
  const auto add = [&](Job& job, std::size_t adapter, bool receives, Contribution& part) {
    const std::size_t agent = adapters.agent_of(adapter);
    const auto make = [&, agent] {
      return Json::Object{{"do", "run"},
                          {"start_ns", clocks.shown_at(agent, start).count()},
                          {"lead_ns", job.phase.lead.count()},
                          {"interval_ns", job.phase.interval.count()},
                          {"intervals", job.phase.intervals}};
    };
    const auto take = [&, agent](const Json& answer) {
      part = text::decode<Contribution>(answer, ContributionForm{job.classes, job.phase.intervals});
      part.out_of_step += clocks.error_at(agent, start);
    };
    requests.push_back({adapter, receives, make, take, &job.failure});
  };
  for (Job& job : jobs) {
    job.phase.senders.assign(job.senders.size(), {});
    for (std::size_t i = 0; i < job.senders.size(); ++i)
      add(job, job.senders[i], false, job.phase.senders[i]);
    add(job, job.receiver, true, job.phase.receiver);
  }
  start = clocks.earliest_start(requests.size());
  adapters.ask(requests);
  for (Job& job : jobs) {
    if (job.failure.empty()) continue;
    job.phase.senders.clear();
    job.phase.receiver = {};
  }
}

}  // namespace ibwarden::verify
