#include <algorithm>
#include <deque>
#include <set>

#include "ibwarden/fabric/route.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/traffic/simulator.hpp"
#include "ibwarden/verify/simulation.hpp"
#include "paths.hpp"
#include "readings.hpp"
#include "testbed.hpp"

namespace ibwarden::verify {
namespace {

constexpr unsigned kDefaultPartition = 0x7fff;

// Every pair that exchanges packets.
std::vector<std::pair<PortRef, PortRef>> pairs_in(const Simulation& simulation) {
  std::vector<std::pair<PortRef, PortRef>> pairs;
  for (const PortRef receiver : simulation.receivers()) {
    for (const PortRef sender : simulation.senders) {
      if (sender != receiver) pairs.emplace_back(sender, receiver);
    }
  }
  return pairs;
}

bool has_key_table(const Snapshot& snapshot, PortRef port) {
  return snapshot.partitions && snapshot.partitions->contains(port);
}

// The default partition if it serves, and otherwise the lowest that does.
unsigned common_partition(const Snapshot& snapshot, const Simulation& simulation) {
  std::set<unsigned> shared = {kDefaultPartition};
  const auto pairs = pairs_in(simulation);
  for (const auto& [sender, receiver] : pairs) {
    for (const PortRef port : {sender, receiver}) {
      if (!has_key_table(snapshot, port)) continue;
      for (const PartitionKey key : snapshot.partitions->at(port)) shared.insert(partition_of(key));
    }
  }
  for (const auto& [sender, receiver] : pairs) {
    const auto keeps_apart = [&, a = sender, b = receiver](unsigned partition) {
      const auto one = packets::membership(snapshot, a, partition);
      const auto other = packets::membership(snapshot, b, partition);
      return !one || !other || !packets::may_talk(*one, *other);
    };
    std::erase_if(shared, keeps_apart);
    if (!shared.empty()) continue;
    throw Error(fmt::format("{} and {} share no partition in which {} may talk",
                            snapshot.fabric.node(sender.node).name(),
                            snapshot.fabric.node(receiver.node).name(),
                            pairs.size() > 1 ? "all the hosts" : "they"),
                "choose hosts of one partition, with the receiver or every sender a full member");
  }
  return shared.contains(kDefaultPartition) ? kDefaultPartition : *shared.begin();
}

void require_route(const Snapshot& snapshot, PortRef from, PortRef to) {
  const Fabric& fabric = snapshot.fabric;
  const Route route = follow(snapshot, {from, fabric.lid(from)}, {to, fabric.lid(to)});
  if (route.arrives()) return;
  if (is_unknown(route.fate) || !snapshot.forwarding) {
    throw packets::missing(snapshot, kForwardingTable, route.stop);
  }
  throw Error(fmt::format("the route from {} to {} ends at {}", fabric.node(from.node).name(),
                          fabric.node(to.node).name(), fabric.node(route.stop.node).name()),
              "'ibwarden trace' shows why; mend that first, or choose other hosts");
}

class ModelTestbed : public Testbed {
 public:
  ModelTestbed(const Experiment& experiment, const Simulation& simulation)
      : experiment_(experiment), snapshot_(*experiment.snapshot), simulation_(simulation) {}

  void open(Record& record) override {
    for (const auto& [sender, receiver] : pairs_in(simulation_)) {
      require_route(snapshot_, sender, receiver);
      require_route(snapshot_, receiver, sender);
    }
    partition_ = common_partition(snapshot_, simulation_);
    for (const PortRef sender : simulation_.senders) record.senders.push_back(party_at(sender));
    record.receiver = party_at(simulation_.receiver);
    if (simulation_.victim) record.victim = party_at(*simulation_.victim);
  }

  // A window is as long as it takes to pass enough packets for the judge's confidence test.
  double timescale(const Record& record) const override {
    constexpr double kBytesOfEachSender = 45e6;
    const double bytes =
        kBytesOfEachSender * std::max<double>(static_cast<double>(record.senders.size()), 2);
    const std::chrono::duration<double> usual = kUsualWindow;
    // The model moves what the ports can, whatever --link-rate says.
    const double rate = record.bottleneck.rate_was_given ? record.receiver.port.bits_per_second
                                                         : record.bottleneck.bits_per_second;
    return std::min(bytes * 8 / rate / usual.count(), 1.0);
  }

  void run(const Traffic& flows, const Record& record, Phase& phase) override {
    traffic::Simulator simulator(snapshot_, simulation_.hardware, simulation_.faults);
    const auto open_port = [&](PortRef port, const Party& party) {
      return &simulator.open(port, party.port,
                             packets::membership(snapshot_, port, partition_).value());
    };
    const traffic::Device* receiver = open_port(simulation_.receiver, record.receiver);
    const traffic::Device* victim =
        record.victim ? open_port(simulation_.victim.value(), *record.victim) : receiver;
    std::deque<traffic::Endpoint> ends;
    std::vector<traffic::Load> loads;
    for (std::size_t i = 0; i < flows.size(); ++i) {
      const traffic::Device* sender = open_port(simulation_.senders[i], record.senders[i]);
      traffic::Load& load = loads.emplace_back(traffic::Load{simulation_.senders[i]});
      Contribution& part = phase.senders.emplace_back();
      for (const PlannedFlow& flow : flows[i]) {
        traffic::Endpoint& near = ends.emplace_back(*sender, flow.spec);
        traffic::Endpoint& far =
            ends.emplace_back(flow.to_victim ? *victim : *receiver, far_end_of(flow.spec));
        near.connect(far.address());
        far.connect(near.address());
        (flow.is_probe ? load.probes : load.streams).push_back({&near, flow.messages_per_second});
        if (flow.is_probe) {
          part.probes.push_back({.promise = flow.promise, .to_victim = flow.to_victim});
        } else {
          part.flows.push_back({flow.promise, near.spec(), flow.messages_per_second});
        }
      }
    }
    loads.push_back({simulation_.receiver});
    take(simulator.run(loads, {{}, phase.lead, phase.interval, phase.intervals, phase.lead / 2}),
         phase);
    for (const NotChecked& assumed : simulator.network().assumptions()) assume(assumed);
  }

  Model model() {
    if (partition_ != kDefaultPartition || experiment_.pkey_index != 0) {
      assume({"the P_Key index",
              fmt::format("the model uses the partition {:#06x}, which the hosts share; a real run "
                          "needs its index in --pkey-index",
                          partition_)});
    }
    Model model = {simulation_.hardware.seed, to_string(simulation_.hardware), {}, assumed_};
    for (const auto& [port, part] : simulation_.faults.slow) {
      model.planted.push_back(fmt::format("{} carries {} of its rate",
                                          port_name(snapshot_.fabric, port), percent(part)));
    }
    return model;
  }

 private:
  Party party_at(PortRef port) {
    if (!has_key_table(snapshot_, port)) {
      assume({"partitions",
              "the hosts' P_Key tables are not known, so they are assumed to be full members"});
    }
    const Node& node = snapshot_.fabric.node(port.node);
    Party party = {.host = host_name(node),
                   .host_name = node.name(),
                   .port = traffic::simulated_port(snapshot_, port)};
    if (party.host.empty()) party.host = to_string(node.guid);
    party.port.gid_index = experiment_.gid_index;
    return party;
  }

  static void take(std::vector<traffic::LoadResult> results, Phase& phase) {
    const auto rate_of = [&](std::uint64_t bytes) {
      return static_cast<double>(bytes) * 8 / phase.measured().count();
    };
    for (std::size_t i = 0; i < phase.senders.size(); ++i) {
      Contribution& part = phase.senders[i];
      for (std::size_t at = 0; at < part.flows.size(); ++at) {
        part.flows[at].result = std::move(results[i].streams[at]);
      }
      for (std::size_t at = 0; at < part.probes.size(); ++at) {
        part.probes[at].result = std::move(results[i].probes[at]);
      }
      part.port_bits_per_second = rate_of(results[i].counted.sent);
    }
    phase.receiver.port_bits_per_second = rate_of(results.back().counted.received);
  }

  void assume(const NotChecked& assumption) {
    if (std::ranges::count(assumed_, assumption) == 0) assumed_.push_back(assumption);
  }

  const Experiment& experiment_;
  const Snapshot& snapshot_;
  const Simulation& simulation_;
  unsigned partition_ = kDefaultPartition;
  std::vector<NotChecked> assumed_;
};

}  // namespace

std::vector<PortRef> Simulation::receivers() const {
  return victim ? std::vector{receiver, *victim} : std::vector{receiver};
}

PortRef host_port(const Fabric& fabric, const Resolver& resolver, std::string_view words) {
  const HostPorts found = resolver.host_ports(words);
  const Node& first = fabric.node(found.ports.front().node);
  const auto is_its = [&](PortRef port) {
    return port.node == found.ports.front().node || have_one_host(first, fabric.node(port.node));
  };
  if (!found.missing.empty() || !std::ranges::all_of(found.ports, is_its)) {
    throw Error(fmt::format("'{}' names several hosts", words), "give each with its own option");
  }
  return std::ranges::min(found.ports, {}, [&](PortRef port) {
    const bool is_down = !is_unicast(fabric.lid(port));
    const std::string device = device_label(fabric.node(port.node));
    return std::tuple(is_down, device.size(), device, port.port);
  });
}

Record simulate_experiment(Experiment experiment, const Snapshot& snapshot,
                           const Simulation& simulation) {
  experiment.snapshot = &snapshot;
  experiment.senders.assign(simulation.senders.size(), {});
  experiment.victim = simulation.victim ? std::optional(HostAddress{}) : std::nullopt;
  ModelTestbed testbed(experiment, simulation);
  Record record = conduct(experiment, testbed, [](const std::string&) {});
  record.model = testbed.model();
  return record;
}

}  // namespace ibwarden::verify
