#include <sys/utsname.h>

#include <algorithm>
#include <future>

#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "ibwarden/traffic/stall.hpp"
#include "ibwarden/verify/experiment.hpp"
#include "protocol.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

struct CoordinatorGone : std::exception {};

// A port's rate between two readings, by whichever counter saw more.
std::optional<double> rate_between(const traffic::PortTraffic& before,
                                   const traffic::PortTraffic& after, bool sent,
                                   std::chrono::duration<double> elapsed) {
  std::optional<double> most;
  for (const auto counter : {&traffic::PortTraffic::rdma, &traffic::PortTraffic::ethernet}) {
    if (!(before.*counter) || !(after.*counter)) continue;
    const auto direction = sent ? &traffic::PortBytes::sent : &traffic::PortBytes::received;
    const std::uint64_t first = *(before.*counter).*direction;
    const std::uint64_t last = *(after.*counter).*direction;
    if (last < first || elapsed.count() <= 0) continue;  // somebody cleared it
    most = std::max(most.value_or(0), static_cast<double>(last - first) * 8 / elapsed.count());
  }
  return most;
}

class Agent {
 public:
  void serve(const std::string& version) {
    // The empty line ends any banner that lacks its own line end.
    channel_.send("", os::Clock::now() + patience_);
    say(to_string(Json::Object{{"version", version}}));
    for (;;) {
      if (const auto request = listen(kHeartbeat)) say(to_string(answer(*request)));
    }
  }

 private:
  void say(const std::string& words) {
    if (!channel_.send(std::string(kAgentMark) + words, os::Clock::now() + patience_)) {
      throw CoordinatorGone();
    }
  }

  std::optional<std::string> listen(std::chrono::nanoseconds timeout) {
    for (bool waited = false;; waited = true) {
      os::throw_if_interrupted();
      while (auto line = channel_.receive()) {
        if (!line->empty()) return line;
      }
      if (channel_.ended() || os::Clock::now() - channel_.last_heard() > patience_) {
        throw CoordinatorGone();
      }
      if (waited) return std::nullopt;
      os::wait_for_input({channel_.input()}, timeout);
    }
  }

  void keep_in_touch(std::chrono::nanoseconds wait = {}) {
    say("");
    listen(wait);
  }

  void keep_in_touch_until(os::Clock::time_point end) {
    for (auto now = os::Clock::now(); now < end; now = os::Clock::now()) {
      keep_in_touch(std::min<std::chrono::nanoseconds>(end - now, kHeartbeat));
    }
  }

  Json answer(const std::string& line) try {
    const Json request = text::parse_json(line, {"the request"});
    const std::string& verb = request.at("do").as_string();
    if (verb == "clock")
      return Json::Object{{"now_ns", os::Clock::now().time_since_epoch().count()}};
    if (verb == "open" && !device_) return open(request);
    if (verb == "prepare" && device_) return prepare(request);
    if (verb == "connect" && device_ && !ip_) return connect(request);
    if (verb == "listen" && ip_ && !connected_) return listen_for_calls();
    if (verb == "accept" && ip_ && listening_) return accept(request);
    if (verb == "dial" && ip_ && !listening_ && !connected_) return dial(request);
    if (verb == "run" && connected_) return run(request);
    if (verb == "flow" && connected_ && !endpoints_.empty()) return start_flow();
    if (verb == "stalls" && meter_) return report_stalls();
    throw Error(fmt::format("the request '{:.40}' is unknown or out of turn", verb), "");
  } catch (const Error& error) {
    const Problem& problem = error.problems().front();
    return Json::Object{{"error", problem.cause}, {"remedy", problem.remedy}};
  }

  Json open(const Json& request) {
    const auto optional_number = [&](std::string_view key) {
      return request.at(key).is_null() ? std::nullopt
                                       : std::optional(traffic::number_at(request, key));
    };
    patience_ = time_at(request, "patience_ns");
    const Json* rdma_cm = request.find("rdma_cm");
    open_device({request.at("device").as_string(), optional_number("port"),
                 optional_number("gid_index"), traffic::number_at(request, "pkey_index")},
                rdma_cm != nullptr && rdma_cm->as_bool());
    device_->pin_to_numa_node();
    // Polling takes a CPU for the load and one for the probes, and Soft-RoCE needs them itself.
    const unsigned cpus = traffic::usable_cpus();
    const Json& events = request.at("events");
    events_ = events.is_null() ? cpus < 3 || device_->info().software : events.as_bool();
    utsname system{};
    uname(&system);
    Json::Object party =
        text::encode(Party{"", system.nodename, system.release, device_->info(), cpus, events_})
            .as_object();
    party.emplace_back("ip", ip_);
    return party;
  }

  void open_device(traffic::DeviceChoice choice, bool rdma_cm) {
    const bool iwarp = traffic::is_iwarp(choice);
    if (rdma_cm && !iwarp && !traffic::Device(choice).info().ethernet) {
      throw Error("with RDMA-CM on InfiniBand the SA chooses the SL, so no class could be tested",
                  "leave out --rdma-cm; 'ibwarden qos check' compares the SA's answers");
    }
    choice.through_rdma_cm = rdma_cm || iwarp;
    device_.emplace(choice);
    if (choice.through_rdma_cm) ip_ = device_->ip_address();
  }

  Json prepare(const Json& request) {
    connected_ = listening_ = false;
    accepted_ = 0;
    meter_.reset();
    endpoints_.clear();
    for (traffic::FlowSpec& spec : items_of(request.at("flows"), traffic::flow_spec_from)) {
      spec.events = events_;
      endpoints_.emplace_back(*device_, spec);
    }
    const auto address = [](const traffic::Endpoint& end) { return to_json(end.address()); };
    return Json::Object{{"addresses", array_of(endpoints_, address)}};
  }

  Json connect(const Json& request) {
    const auto peers = items_of(request.at("peers"), traffic::address_from);
    if (peers.size() != endpoints_.size()) throw Error("some flows have no peer", "");
    for (std::size_t i = 0; i < peers.size(); ++i) endpoints_[i].connect(peers[i]);
    connected_ = true;
    return Json::Object{};
  }

  // The endpoint is the meter's until it is prepared again.
  Json start_flow() {
    connected_ = false;
    traffic::StallMeter& meter = meter_.emplace(endpoints_.front());
    while (!meter.has_moved() && !meter.has_failed()) {
      keep_in_touch_until(os::Clock::now() + kHeartbeat / 10);
    }
    if (meter.has_moved()) return Json::Object{};
    throw Error("nothing that it sent arrived: " + meter.finish().failure,
                "check that both hosts are in one subnet and partition");
  }

  Json report_stalls() {
    const traffic::StallResult result = meter_.value().finish();
    return Json::Object{{"messages", result.messages},
                        {"longest_ns", result.longest.count()},
                        {"failure", result.failure}};
  }

  Json listen_for_calls() {
    Json::Array ports;
    for (traffic::Endpoint& end : endpoints_) ports.emplace_back(end.listen(*ip_));
    listening_ = true;
    return Json::Object{{"ports", std::move(ports)}};
  }

  // The receiver takes one sender's flows at a time, in the order of its endpoints.
  Json accept(const Json& request) {
    for (const traffic::Address& peer : items_of(request.at("peers"), traffic::address_from)) {
      if (accepted_ == endpoints_.size()) throw Error("some peers have no flow", "");
      endpoints_[accepted_++].accept(peer, [this] { keep_in_touch(); });
      keep_in_touch();
    }
    connected_ = accepted_ == endpoints_.size();
    return Json::Object{};
  }

  Json dial(const Json& request) {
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
      endpoints_[i].dial(peers[i], {*ip_, ips[i].as_string(), port}, [this] { keep_in_touch(); });
      keep_in_touch();
    }
    connected_ = true;
    return Json::Object{};
  }

  // A sender has a role for each endpoint. The receiver has none: its adapter does all the work.
  Json run(const Json& request) {
    const traffic::Window window = {os::Clock::time_point(time_at(request, "start_ns")),
                                    time_at(request, "lead_ns"), time_at(request, "interval_ns"),
                                    traffic::number_at(request, "intervals", 1, 1000),
                                    time_at(request, "lead_ns") / 2};
    const Json::Array& roles = request.at("roles").as_array();
    if (roles.size() > endpoints_.size()) throw Error("some roles have no flow", "");
    Contribution done;
    std::vector<traffic::Stream> streams;
    std::vector<traffic::Stream> probes;
    for (std::size_t i = 0; i < roles.size(); ++i) {
      const traffic::Stream stream = {&endpoints_[i], traffic::amount_at(roles[i], "pace")};
      const std::size_t promise = traffic::number_at(roles[i], "class");
      if (roles[i].at("probe").as_bool() && stream.messages_per_second > 0) {
        probes.push_back(stream);
        done.probes.push_back({.promise = promise, .to_victim = roles[i].at("victim").as_bool()});
      } else {
        streams.push_back(stream);
        done.flows.push_back({promise, endpoints_[i].spec(), stream.messages_per_second});
      }
    }
    measure(streams, probes, window, done);
    return text::encode(done, ContributionForm{kServiceLevels, window.intervals});
  }

  void measure(const std::vector<traffic::Stream>& streams,
               const std::vector<traffic::Stream>& probes, const traffic::Window& window,
               Contribution& done) {
    std::stop_source stop;
    auto loading =
        std::async(std::launch::async, traffic::run_streams, streams, window, stop.get_token());
    auto probing =
        std::async(std::launch::async, traffic::run_probes, probes, window, stop.get_token());
    done.out_of_step = std::max(os::Clock::now() - window.start, os::Clock::duration{});
    try {
      keep_in_touch_until(window.opens());
      const traffic::PortTraffic before = device_->traffic();
      const auto opened = os::Clock::now();
      keep_in_touch_until(window.closes());
      const traffic::PortTraffic after = device_->traffic();
      done.port_bits_per_second = rate_between(before, after, !probes.empty() || !streams.empty(),
                                               os::Clock::now() - opened);
      if (before.losses && after.losses >= before.losses)
        done.losses = *after.losses - *before.losses;
      keep_in_touch_until(window.ends());
    } catch (...) {
      stop.request_stop();
      throw;
    }
    auto stream_results = loading.get();
    auto probe_results = probing.get();
    for (std::size_t i = 0; i < streams.size(); ++i)
      done.flows[i].result = std::move(stream_results[i]);
    for (std::size_t i = 0; i < probes.size(); ++i)
      done.probes[i].result = std::move(probe_results[i]);
  }

  os::LineChannel channel_{STDIN_FILENO, STDOUT_FILENO, kLongestMessage};
  std::chrono::nanoseconds patience_ = std::chrono::seconds(30);
  std::optional<traffic::Device> device_;
  bool events_ = false;
  std::vector<traffic::Endpoint> endpoints_;
  bool connected_ = false;
  std::optional<traffic::StallMeter> meter_;
  std::optional<std::string> ip_;  // present if flows connect through RDMA-CM
  bool listening_ = false;
  std::size_t accepted_ = 0;
};

}  // namespace

void serve_as_agent(const std::string& version) {
  try {
    Agent().serve(version);
  } catch (const CoordinatorGone&) {
    return;  // which is how every run ends
  }
}

}  // namespace ibwarden::verify
