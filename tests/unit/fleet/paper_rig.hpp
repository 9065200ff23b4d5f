#pragma once

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/fleet/campaign.hpp"
#include "ibwarden/text/strings.hpp"
#include "support/clos.hpp"

namespace ibwarden::fleet {

// Works out a transfer's rate from the slowest port on its route, and runs nothing.
class PaperRig : public verify::Rig {
 public:
  PaperRig(const Snapshot& snapshot, std::vector<PortRef> ports)
      : snapshot_(snapshot), ports_(std::move(ports)) {
    for (const PortRef port : ports_) {
      const Node& node = snapshot.fabric.node(port.node);
      parties.push_back({.host = host_name(node),
                         .host_name = host_name(node),
                         .port = {.device = device_label(node),
                                  .node_guid = node.guid,
                                  .lid = snapshot.fabric.lid(port),
                                  .mtu = 4096,
                                  .bits_per_second = rate_at(port)}});
    }
  }

  const std::vector<verify::Party>& adapters() const override { return parties; }
  bool is_alive(std::size_t adapter) const override {
    return parties[adapter].host != dead_host || rounds < dies_in_round;
  }
  std::vector<verify::Absentee> absentees() const override {
    if (dead_host.empty()) return {};
    return {{dead_host, "died"}};
  }
  std::vector<std::optional<double>> watch_traffic(std::chrono::nanoseconds /*time*/) override {
    std::vector<std::optional<double>> rates(parties.size(), 0.0);
    rates.back() = traffic_of_the_last;
    return rates;
  }

  void run(std::vector<verify::Job>& jobs) override {
    ++rounds;
    most_jobs = std::max(most_jobs, jobs.size());
    for (verify::Job& job : jobs) {
      if (!is_alive(job.senders.front()) || !is_alive(job.receiver)) {
        job.failure = dead_host + " died";
      } else {
        fill_in(job);
      }
    }
    if (on_round_end) on_round_end();
  }

  ReadSent counters() {
    return [this](const std::vector<PortRef>& ports) {
      std::vector<std::optional<std::uint64_t>> bytes;
      bytes.reserve(ports.size());
      for (const PortRef port : ports) bytes.emplace_back(strays ? 0 : sent_[port]);
      return bytes;
    };
  }

  std::vector<verify::Party> parties;
  std::map<PortRef, double> slow_ports;  // in one direction
  std::map<PortRef, double> slow_slots;
  double loopback_part = 1;  // what loopback leaves even to a good adapter
  std::string dead_host;
  unsigned dies_in_round = 0;
  std::string host_short_of_cpu;
  std::optional<double> traffic_of_the_last = 0.0;
  bool strays = false;
  std::function<void()> on_round_end;
  unsigned rounds = 0;
  std::size_t most_jobs = 0;

 private:
  double rate_at(PortRef port) const {
    return snapshot_.fabric.link_at(port).rate.bits_per_second();
  }

  void fill_in(verify::Job& job) {
    const PortRef from = ports_[job.senders.front()];
    const PortRef to = ports_[job.receiver];
    const auto through = [&](const std::map<PortRef, double>& parts, PortRef port) {
      return rate_at(port) * (parts.contains(port) ? parts.at(port) : 1);
    };
    double rate = std::min({through(slow_slots, from), through(slow_slots, to),
                            rate_at(from) * (from == to ? loopback_part : 1)});
    const auto route =
        from == to ? std::vector<PortRef>() : presumed_route(snapshot_, from, to).outputs();
    for (const PortRef port : route) rate = std::min(rate, through(slow_ports, port));
    const bool is_late = parties[job.senders.front()].host == host_short_of_cpu;
    const double bytes = (is_late ? 0.5 : 0.98) * rate / 8 * job.phase.measured().count();
    for (const PortRef port : route) sent_[port] += static_cast<std::uint64_t>(1.3 * bytes);
    verify::FlowRecord flow = {.spec = job.flows[0][0].spec};
    flow.spec.mtu = 4096;
    flow.result.bytes.assign(job.phase.intervals,
                             static_cast<std::uint64_t>(bytes / job.phase.intervals));
    if (is_late) flow.result.ran_dry = job.phase.interval * 5;
    job.phase.senders = {{{flow}}};
  }

  const Snapshot& snapshot_;
  std::vector<PortRef> ports_;
  std::map<PortRef, std::uint64_t> sent_;
};

// A scan of twelve hosts on three leaves, unless it is given another fabric.
struct PaperScan {
  explicit PaperScan(testing::Builder fabric = testing::clos({.leaves = 3, .hosts = 4}))
      : built(std::move(fabric)),
        site(site_in(built.snapshot, "all", Traffic::simulated)),
        rig(built.snapshot, site.adapters) {}

  void slow_cable(std::string_view end, double part) {
    rig.slow_ports[built.ref(end)] = rig.slow_ports[built.port(end).peer.value()] = part;
  }
  void slow_slot(const std::string& host, double part) {
    rig.slow_slots[built.ref(host + " mlx5_0/1")] = part;
  }
  Record record(RecordWriter* writer = nullptr) {
    return Campaign(site, order).run(&rig, {rig.counters(), {}, writer});
  }
  Report report() { return judge(record()); }

  testing::Builder built;
  Site site;
  PaperRig rig;
  Order order;
};

// Each finding as "rule: place, place".
inline std::vector<std::string> accusations(const Report& report) {
  std::vector<std::string> lines;
  for (const Finding& finding : report.findings) {
    std::vector<std::string> places = testing::places_of(finding);
    std::ranges::sort(places);
    lines.push_back(finding.rule + ": " + text::join(places, ", "));
  }
  return lines;
}

inline std::size_t count_in(const Report& report, PortOutcome::State state) {
  return std::ranges::count(report.port_outcomes, state, &PortOutcome::state);
}

}  // namespace ibwarden::fleet
