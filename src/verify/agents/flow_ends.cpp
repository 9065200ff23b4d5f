#include "flow_ends.hpp"

#include <algorithm>
#include <condition_variable>

#include "ibwarden/traffic/codec.hpp"
#include "measuring.hpp"
#include "protocol.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

traffic::DeviceChoice with_its_way_to_connect(traffic::DeviceChoice choice, bool rdma_cm) {
  const bool iwarp = traffic::is_iwarp(choice);
  if (rdma_cm && !iwarp && !traffic::Device(choice).info().ethernet) {
    throw Error("with RDMA-CM on InfiniBand the SA chooses the SL, so no class could be tested",
                "leave out --rdma-cm; 'ibwarden qos check' compares the SA's answers");
  }
  choice.through_rdma_cm = rdma_cm || iwarp;
  return choice;
}

}  // namespace

void Pulse::beat() {
  last_beat_ = os::Clock::now();
  if (!stop_.stop_requested()) return;
  throw Error("the agent stopped its traffic, because it heard nothing from the coordinator",
              "if the network is only slow, give a longer --timeout");
}

void Pulse::beat_until(os::Clock::time_point end) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  for (auto now = os::Clock::now(); now < end; now = os::Clock::now()) {
    stopped.wait_until(lock, stop_, std::min(end, now + kHeartbeat), [] { return false; });
    beat();
  }
}

OpenPort::OpenPort(traffic::DeviceChoice choice, bool rdma_cm)
    : device(with_its_way_to_connect(std::move(choice), rdma_cm)) {
  if (rdma_cm || device.info().iwarp) ip = device.ip_address();
}

Json FlowEnds::answer(const Json& request, Pulse& pulse) {
  port_.device.pin_to_numa_node();
  const std::string& verb = request.at("do").as_string();
  const bool calls = port_.ip.has_value();
  if (verb == "prepare") return prepare(request, pulse);
  if (verb == "connect" && !calls) return connect(request, pulse);
  if (verb == "listen" && calls && !connected_) return listen();
  if (verb == "accept" && listening_) return accept(request, pulse);
  if (verb == "dial" && calls && !listening_ && !connected_) return dial(request, pulse);
  if (verb == "run" && connected_) return run(request, pulse);
  if (verb == "flow" && connected_ && !endpoints_.empty()) return start_flow(pulse);
  if (verb == "stalls" && meter_) return report_stalls();
  if (verb != "watch") throw unknown_request(verb);
  return Json::Object{
      {"bits_per_second", watch_port(port_.device, short_time_at(request, "time_ns"), pulse)}};
}

Json FlowEnds::prepare(const Json& request, Pulse& pulse) {
  constexpr unsigned kHighestPartition = 0x7fff;
  connected_ = listening_ = false;
  accepted_ = 0;
  meter_.reset();
  endpoints_.clear();
  roles_ = items_of(request.at("roles"), [](const Json& role) {
    return Role{traffic::number_at(role, "class", 0, kServiceLevels - 1),
                traffic::amount_at(role, "pace"), role.at("probe").as_bool(),
                role.at("victim").as_bool()};
  });
  const std::scoped_lock lock(port_.partition);
  port_.device.use_partition(text::decode<std::optional<unsigned>>(
      request.at("partition"), text::Range{1, kHighestPartition}));
  for (traffic::FlowSpec& spec : items_of(request.at("flows"), traffic::flow_spec_from)) {
    spec.events = port_.events;
    endpoints_.emplace_back(port_.device, spec);
    pulse.beat();
  }
  const auto address = [](const traffic::Endpoint& end) { return to_json(end.address()); };
  return Json::Object{{"addresses", array_of(endpoints_, address)}};
}

Json FlowEnds::connect(const Json& request, Pulse& pulse) {
  const auto peers = items_of(request.at("peers"), traffic::address_from);
  if (peers.size() != endpoints_.size() || meter_) throw Error("some flows have no peer", "");
  for (std::size_t i = 0; i < peers.size(); ++i) {
    endpoints_[i].connect(peers[i]);
    pulse.beat();
  }
  connected_ = true;
  return Json::Object{};
}

Json FlowEnds::listen() {
  Json::Array ports;
  for (traffic::Endpoint& end : endpoints_) ports.emplace_back(end.listen(*port_.ip));
  listening_ = true;
  return Json::Object{{"ports", std::move(ports)}};
}

// The receiver takes one sender's flows at a time, in the order of its endpoints.
Json FlowEnds::accept(const Json& request, Pulse& pulse) {
  for (const traffic::Address& peer : items_of(request.at("peers"), traffic::address_from)) {
    if (accepted_ == endpoints_.size()) throw Error("some peers have no flow", "");
    endpoints_[accepted_++].accept(peer, [&] { pulse.beat(); });
    pulse.beat();
  }
  connected_ = accepted_ == endpoints_.size();
  return Json::Object{};
}

Json FlowEnds::dial(const Json& request, Pulse& pulse) {
  const auto peers = items_of(request.at("peers"), traffic::address_from);
  const Json::Array& ports = request.at("ports").as_array();
  const Json::Array& ips = request.at("ips").as_array();
  if (peers.size() != endpoints_.size() || ports.size() != peers.size() ||
      ips.size() != peers.size()) {
    throw Error("some flows have no peer", "");
  }
  for (std::size_t i = 0; i < peers.size(); ++i) {
    const auto port =
        static_cast<std::uint16_t>(traffic::bounded_number(ports[i], "a port", 1, UINT16_MAX));
    endpoints_[i].dial(peers[i], {*port_.ip, ips[i].as_string(), port}, [&] { pulse.beat(); });
    pulse.beat();
  }
  connected_ = true;
  return Json::Object{};
}

Json FlowEnds::run(const Json& request, Pulse& pulse) {
  const auto lead = short_time_at(request, "lead_ns");
  const traffic::Window window = {os::Clock::time_point(time_at(request, "start_ns")), lead,
                                  short_time_at(request, "interval_ns"),
                                  traffic::number_at(request, "intervals", 1, 1000), lead / 2};
  if (roles_.size() > endpoints_.size()) throw Error("some roles have no flow", "");
  Contribution done;
  std::vector<traffic::Stream> streams;
  std::vector<traffic::Stream> probes;
  for (std::size_t i = 0; i < roles_.size(); ++i) {
    const Role& role = roles_[i];
    if (role.is_probe && role.messages_per_second > 0) {
      probes.push_back({&endpoints_[i], role.messages_per_second});
      done.probes.push_back({.promise = role.promise, .to_victim = role.to_victim});
    } else {
      streams.push_back({&endpoints_[i], role.messages_per_second});
      done.flows.push_back({role.promise, endpoints_[i].spec(), role.messages_per_second});
    }
  }
  measure_flows(port_.device, streams, probes, window, pulse, done);
  return text::encode(done, ContributionForm{kServiceLevels, window.intervals});
}

// The stall meter owns the endpoint until the next prepare request.
Json FlowEnds::start_flow(Pulse& pulse) {
  connected_ = false;
  traffic::StallMeter& meter = meter_.emplace(endpoints_.front());
  while (!meter.has_moved() && !meter.has_failed()) {
    pulse.beat_until(os::Clock::now() + std::chrono::milliseconds(5));
  }
  if (meter.has_moved()) return Json::Object{};
  throw Error("none of the sender's messages arrived: " + meter.finish().failure,
              "check that both hosts are in one subnet and partition");
}

Json FlowEnds::report_stalls() {
  const traffic::StallResult result = meter_.value().finish();
  return Json::Object{{"messages", result.messages},
                      {"longest_ns", result.longest.count()},
                      {"failure", result.failure}};
}

}  // namespace ibwarden::verify
