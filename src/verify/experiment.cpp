#include "ibwarden/verify/experiment.hpp"

#include <algorithm>

#include "bottleneck.hpp"
#include "crew.hpp"
#include "design.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "readings.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

std::vector<Host> hosts_of(const Experiment& experiment) {
  std::vector<Host> hosts = experiment.senders;
  hosts.push_back(experiment.receiver);
  return hosts;
}

void require_a_choice_of_sl(const Experiment& experiment) {
  if (!experiment.sl_sweep) return;
  throw Error("a connection through RDMA-CM cannot choose an SL, so there are none to sweep",
              "sweep on InfiniBand, or on RoCE without --rdma-cm");
}

// Agents are numbered as hosts_of() lists them, with the receiver last.
class Run {
 public:
  Run(const Experiment& experiment, const Log& log)
      : experiment_(experiment),
        log_(log),
        senders_(experiment.senders.size()),
        record_{os::timestamp(),        experiment.version,      experiment.policy.file,
                experiment.policy_text, promises_of(experiment), experiment.tolerance},
        crew_(experiment, hosts_of(experiment), log) {}

  Record perform() {
    open_ports();
    double rate = record_.bottleneck.bits_per_second;
    const std::vector<Phase> phases = phases_of(record_.promises, experiment_.window);
    try {
      for (Phase phase : phases) {
        log_(fmt::format("phase {} of {}: {}", record_.phases.size() + 1, phases.size(),
                         name_of(phase, record_.promises)));
        const std::vector<PlannedFlow> flows = flows_of(experiment_, phase, rate);
        connect(flows);
        measure(flows, phase);
        record_.phases.push_back(std::move(phase));
        if (!carries_on(rate)) break;
      }
    } catch (const traffic::Fault& fault) {
      record_.interruption = fault.what();
    }
    return std::move(record_);
  }

 private:
  void open_ports() {
    const std::vector<Host> hosts = hosts_of(experiment_);
    const Json events = experiment_.waiting == Waiting::automatic
                            ? Json()
                            : Json(experiment_.waiting == Waiting::events);
    const std::vector<Json> answers = crew_.ask(array_of(hosts, [&](const Host& host) {
      return Json::Object{{"do", "open"},
                          {"device", host.device},
                          {"port", host.port},
                          {"gid_index", experiment_.gid_index},
                          {"pkey_index", experiment_.pkey_index},
                          {"rdma_cm", experiment_.rdma_cm},
                          {"events", events},
                          {"patience_ns", 2 * experiment_.patience.count()}};
    }));
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      Party& party = i < senders_ ? record_.senders.emplace_back() : record_.receiver;
      party = party_from(answers[i]);
      party.host = hosts[i].name;
    }
    choose_how_to_connect(answers);
    record_.bottleneck = find_bottleneck(record_.senders, record_.receiver, experiment_.snapshot,
                                         experiment_.link_rate);
  }

  void choose_how_to_connect(const std::vector<Json>& opened) {
    const auto ip_of = [](const Json& party) {
      const Json* ip = party.find("ip");
      return ip != nullptr ? *ip : Json();
    };
    receiver_ip_ = ip_of(opened.back());
    for (std::size_t i = 0; i < senders_; ++i) {
      if (ip_of(opened[i]).is_null() == receiver_ip_.is_null()) continue;
      throw Error(fmt::format("of {} and {}, only one is iWARP", record_.senders[i].label(),
                              record_.receiver.label()),
                  "name the devices, as in HOST:DEVICE");
    }
    if (!receiver_ip_.is_null()) require_a_choice_of_sl(experiment_);
  }

  // The receiver has an end of every sender's every flow, with the same SL and traffic class.
  void connect(const std::vector<PlannedFlow>& flows) {
    Json::Array far_ends;
    for (std::size_t i = 0; i < senders_ * flows.size(); ++i) {
      traffic::FlowSpec spec = flows[i % flows.size()].spec;
      // It posts nothing, but a queue as shallow as an echo's would forbid relaxed ordering.
      spec.depth = 2 * traffic::kEchoDepth;
      spec.chain = spec.signal_every = 0;
      far_ends.push_back(to_json(spec));
    }
    const auto near_end = [](const PlannedFlow& flow) { return to_json(flow.spec); };
    std::vector<Json> requests(
        senders_, Json::Object{{"do", "prepare"}, {"flows", array_of(flows, near_end)}});
    requests.emplace_back(Json::Object{{"do", "prepare"}, {"flows", far_ends}});
    const std::vector<Json> prepared = crew_.ask(requests);
    if (!receiver_ip_.is_null()) return connect_through_rdma_cm(prepared, flows.size());

    const Json::Array& far_addresses = prepared.back().at("addresses").as_array();
    Json::Array near_addresses;
    for (std::size_t sender = 0; sender < senders_; ++sender) {
      Json::Array peers;
      for (const Json& address : prepared[sender].at("addresses").as_array()) {
        peers.push_back(far_addresses.at(near_addresses.size()));
        near_addresses.push_back(address);
      }
      requests[sender] = Json::Object{{"do", "connect"}, {"peers", std::move(peers)}};
    }
    requests.back() = Json::Object{{"do", "connect"}, {"peers", std::move(near_addresses)}};
    crew_.ask(requests);
  }

  // One sender at a time, since a call that the receiver leaves waiting times out.
  void connect_through_rdma_cm(const std::vector<Json>& prepared, std::size_t flows) {
    std::vector<Json> listen(senders_);
    listen.emplace_back(Json::Object{{"do", "listen"}});
    const Json ports = crew_.ask(listen).back().at("ports");
    for (std::size_t sender = 0; sender < senders_; ++sender) {
      const auto its_part = [&](const Json& all) {
        Json::Array part;
        for (std::size_t i = 0; i < flows; ++i)
          part.push_back(all.as_array().at(sender * flows + i));
        return part;
      };
      std::vector<Json> requests(senders_ + 1);
      requests[sender] = Json::Object{{"do", "dial"},
                                      {"ip", receiver_ip_},
                                      {"peers", its_part(prepared.back().at("addresses"))},
                                      {"ports", its_part(ports)}};
      requests.back() = Json::Object{{"do", "accept"}, {"peers", prepared[sender].at("addresses")}};
      crew_.ask(requests);
    }
  }

  // Hosts need not agree on the time: each is told the start by its own clock.
  void measure(const std::vector<PlannedFlow>& flows, Phase& phase) {
    std::vector<Crew::Clock> clocks;
    for (std::size_t agent = 0; agent <= senders_; ++agent)
      clocks.push_back(crew_.read_clock(agent));
    const Json::Array roles = array_of(flows, [](const PlannedFlow& flow) {
      return Json::Object{
          {"class", flow.promise}, {"pace", flow.messages_per_second}, {"probe", flow.is_probe}};
    });
    const auto start = os::Clock::now().time_since_epoch() + std::chrono::milliseconds(60) +
                       2 * std::ranges::max(clocks, {}, &Crew::Clock::round_trip).round_trip;
    std::vector<Json> requests;
    for (std::size_t agent = 0; agent <= senders_; ++agent) {
      requests.emplace_back(Json::Object{{"do", "run"},
                                         {"start_ns", (start + clocks[agent].offset).count()},
                                         {"lead_ns", phase.lead.count()},
                                         {"interval_ns", phase.interval.count()},
                                         {"intervals", phase.intervals},
                                         {"roles", agent < senders_ ? roles : Json::Array{}}});
    }
    const std::vector<Json> answers = crew_.ask(requests);
    for (std::size_t agent = 0; agent <= senders_; ++agent) {
      Contribution& part = agent < senders_ ? phase.senders.emplace_back() : phase.receiver;
      part = contribution_from(answers[agent], record_.promises.size(), phase.intervals);
      part.out_of_step += clocks[agent].round_trip / 2;
    }
  }

  // Whether the phase just run leaves any sense in the next.
  bool carries_on(double& rate) {
    const Phase& phase = record_.phases.back();
    const Readings readings(record_, phase);
    if (phase.kind == PhaseKind::pilot) {
      for (std::size_t sender = 0; sender < senders_; ++sender) require_traffic(phase, sender);
      rate = working_rate(rate, readings.bits_per_second());
      return true;
    }
    if (phase.kind == PhaseKind::sl_sweep) return true;
    // A class that carries nothing fails its QPs in the end. That is a finding, not a mishap.
    const bool any_dead = !dead_classes(record_).empty();
    if (const auto failure = readings.failure(); failure && !any_dead) {
      throw traffic::Fault(
          fmt::format("in phase '{}', {}", name_of(phase, record_.promises), *failure), "");
    }
    const bool last_alone =
        phase.kind == PhaseKind::alone && phase.subject + 1 == record_.promises.size();
    return !(any_dead && last_alone);
  }

  void require_traffic(const Phase& pilot, std::size_t sender) const {
    std::string failure;
    for (const FlowRecord& flow : pilot.senders[sender].flows) {
      if (bytes_in(flow) != 0) return;
      failure = flow.result.failure;
    }
    throw Error(fmt::format("nothing that {} sent reached {}{}", record_.senders[sender].label(),
                            record_.receiver.label(), failure.empty() ? "" : ": " + failure),
                record_.receiver.port.gid_index
                    ? "check that --gid-index picks addresses that reach each other; --sl-sweep "
                      "tries every SL"
                    : "check that both are in one subnet and partition; --sl-sweep tries every SL");
  }

  const Experiment& experiment_;
  const Log& log_;
  std::size_t senders_;
  Record record_;
  Crew crew_;
  Json receiver_ip_;  // null unless flows connect through RDMA-CM
};

}  // namespace

Record run_experiment(const Experiment& experiment, const Log& log) {
  if (experiment.rdma_cm) require_a_choice_of_sl(experiment);
  return Run(experiment, log).perform();
}

}  // namespace ibwarden::verify
