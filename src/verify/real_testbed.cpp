#include <algorithm>

#include "crew.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "record_json.hpp"
#include "testbed.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

std::vector<HostAddress> hosts_in(const Experiment& experiment) {
  std::vector<HostAddress> hosts = experiment.senders;
  hosts.push_back(experiment.receiver);
  if (experiment.victim) hosts.push_back(*experiment.victim);
  return hosts;
}

void require_a_choice_of_sl(const Experiment& experiment) {
  if (!experiment.sl_sweep) return;
  throw Error("a connection through RDMA-CM cannot choose an SL, so there are none to sweep",
              "sweep on InfiniBand, or on RoCE without --rdma-cm");
}

// Agents are numbered as hosts_in() lists them.
class RealTestbed : public Testbed {
 public:
  RealTestbed(const Experiment& experiment, const Log& log)
      : experiment_(experiment),
        hosts_(hosts_in(experiment)),
        senders_(experiment.senders.size()),
        crew_(experiment, hosts_, log) {}

  void open(Record& record) override {
    const Json events = experiment_.waiting == Waiting::automatic
                            ? Json()
                            : Json(experiment_.waiting == Waiting::events);
    const std::vector<Json> answers = crew_.ask(array_of(hosts_, [&](const HostAddress& host) {
      return Json::Object{{"do", "open"},
                          {"device", host.device},
                          {"port", host.port},
                          {"gid_index", experiment_.gid_index},
                          {"pkey_index", experiment_.pkey_index},
                          {"rdma_cm", experiment_.rdma_cm},
                          {"events", events},
                          {"patience_ns", 2 * experiment_.patience.count()}};
    }));
    std::vector<Party> parties;
    for (std::size_t i = 0; i < hosts_.size(); ++i) {
      parties.emplace_back(text::decode<Party>(answers[i])).host = hosts_[i].name;
      const Json* ip = answers[i].find("ip");
      ips_.push_back(ip != nullptr ? *ip : Json());
    }
    for (std::size_t i = 0; i < hosts_.size(); ++i) {
      if (ips_[i].is_null() != uses_rdma_cm()) continue;
      throw Error(fmt::format("of {} and {}, only one is iWARP", parties[i].label(),
                              parties[senders_].label()),
                  "name the devices, as in HOST:DEVICE");
    }
    if (uses_rdma_cm()) require_a_choice_of_sl(experiment_);
    if (experiment_.victim) record.victim = parties.back();
    record.receiver = parties[senders_];
    parties.resize(senders_);
    record.senders = std::move(parties);
  }

  void run(const Traffic& flows, const Record& record, Phase& phase) override {
    connect(flows);
    measure(flows, record.promises.size(), phase);
  }

 private:
  // One of an agent's endpoints.
  struct End {
    std::size_t agent;
    std::size_t index;
  };
  using Peers = std::vector<std::vector<End>>;  // by agent and endpoint

  bool uses_rdma_cm() const { return !ips_[senders_].is_null(); }

  static Json::Array listed_for(const std::vector<End>& ends, const std::vector<Json>& answers,
                                std::string_view key) {
    return array_of(ends,
                    [&](End end) { return answers[end.agent].at(key).as_array().at(end.index); });
  }

  void connect(const Traffic& flows) {
    std::vector<Json::Array> specs(hosts_.size());
    Peers peers(hosts_.size());
    for (std::size_t sender = 0; sender < senders_; ++sender) {
      for (const PlannedFlow& flow : flows[sender]) {
        const std::size_t target = senders_ + (flow.to_victim ? 1 : 0);
        peers[sender].push_back({target, specs[target].size()});
        peers[target].push_back({sender, specs[sender].size()});
        specs[sender].push_back(to_json(flow.spec));
        specs[target].push_back(to_json(far_end_of(flow.spec)));
      }
    }
    const std::vector<Json> prepared = crew_.ask(array_of(specs, [](const Json::Array& ends) {
      return Json::Object{{"do", "prepare"}, {"flows", ends}};
    }));
    if (uses_rdma_cm()) return connect_through_rdma_cm(peers, prepared);
    crew_.ask(array_of(peers, [&](const std::vector<End>& ends) {
      return Json::Object{{"do", "connect"}, {"peers", listed_for(ends, prepared, "addresses")}};
    }));
  }

  // One sender at a time, since a call that the receiver leaves waiting times out.
  void connect_through_rdma_cm(const Peers& peers, const std::vector<Json>& prepared) {
    std::vector<Json> listen(senders_);
    listen.resize(hosts_.size(), Json::Object{{"do", "listen"}});
    const std::vector<Json> listening = crew_.ask(listen);
    for (std::size_t sender = 0; sender < senders_; ++sender) {
      std::vector<Json> requests(hosts_.size());
      requests[sender] =
          Json::Object{{"do", "dial"},
                       {"ips", array_of(peers[sender], [&](End end) { return ips_[end.agent]; })},
                       {"peers", listed_for(peers[sender], prepared, "addresses")},
                       {"ports", listed_for(peers[sender], listening, "ports")}};
      for (std::size_t target = senders_; target < hosts_.size(); ++target) {
        std::vector<End> callers = peers[target];
        std::erase_if(callers, [&](End end) { return end.agent != sender; });
        requests[target] =
            Json::Object{{"do", "accept"}, {"peers", listed_for(callers, prepared, "addresses")}};
      }
      crew_.ask(requests);
    }
  }

  // Hosts need not agree on the time: each is told the start by its own clock.
  void measure(const Traffic& flows, std::size_t classes, Phase& phase) {
    std::vector<Crew::Clock> clocks;
    for (std::size_t agent = 0; agent <= senders_; ++agent) {
      clocks.push_back(crew_.read_clock(agent));
    }
    const auto role = [](const PlannedFlow& flow) {
      return Json::Object{{"class", flow.promise},
                          {"pace", flow.messages_per_second},
                          {"probe", flow.is_probe},
                          {"victim", flow.to_victim}};
    };
    const auto start = os::Clock::now().time_since_epoch() + std::chrono::milliseconds(60) +
                       2 * std::ranges::max(clocks, {}, &Crew::Clock::round_trip).round_trip;
    std::vector<Json> requests(hosts_.size());
    for (std::size_t agent = 0; agent <= senders_; ++agent) {
      requests[agent] =
          Json::Object{{"do", "run"},
                       {"start_ns", (start + clocks[agent].offset).count()},
                       {"lead_ns", phase.lead.count()},
                       {"interval_ns", phase.interval.count()},
                       {"intervals", phase.intervals},
                       {"roles", agent < senders_ ? array_of(flows[agent], role) : Json::Array{}}};
    }
    const std::vector<Json> answers = crew_.ask(requests);
    for (std::size_t agent = 0; agent <= senders_; ++agent) {
      Contribution& part = agent < senders_ ? phase.senders.emplace_back() : phase.receiver;
      part = text::decode<Contribution>(answers[agent], ContributionForm{classes, phase.intervals});
      part.out_of_step += clocks[agent].round_trip / 2;
    }
  }

  const Experiment& experiment_;
  std::vector<HostAddress> hosts_;
  std::size_t senders_;
  Crew crew_;
  std::vector<Json> ips_;  // null unless flows connect through RDMA-CM
};

}  // namespace

Record run_experiment(const Experiment& experiment, const Log& log) {
  if (experiment.rdma_cm) require_a_choice_of_sl(experiment);
  RealTestbed testbed(experiment, log);
  return conduct(experiment, testbed, log);
}

}  // namespace ibwarden::verify
