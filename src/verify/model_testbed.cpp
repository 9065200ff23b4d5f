#include <algorithm>

#include "ibwarden/fabric/route.hpp"
#include "ibwarden/packets/tables.hpp"
#include "ibwarden/tenants/access.hpp"
#include "model_stage.hpp"
#include "testbed.hpp"

namespace ibwarden::verify {
namespace {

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

void require_route(const Snapshot& snapshot, PortRef from, PortRef to) {
  const Fabric& fabric = snapshot.fabric;
  const Route route = follow(snapshot, {from, fabric.lid(from)}, {to, fabric.lid(to)});
  if (route.arrives()) return;
  if (is_unknown(route.fate) || !snapshot.forwarding) {
    throw packets::missing(snapshot, kForwardingTable, route.stop);
  }
  throw Error(fmt::format("the route from {} to {} ends at {}", fabric.node(from.node).name(),
                          fabric.node(to.node).name(), fabric.node(route.stop.node).name()),
              "'ibwarden trace' shows why; repair that first, or choose other hosts");
}

class ModelTestbed : public Testbed {
 public:
  ModelTestbed(const Experiment& experiment, const Simulation& simulation)
      : experiment_(experiment),
        snapshot_(*experiment.snapshot),
        simulation_(simulation),
        stage_(snapshot_, simulation.hardware, simulation.faults) {}

  void open(Record& record) override {
    for (const auto& [sender, receiver] : pairs_in(simulation_)) {
      require_route(snapshot_, sender, receiver);
      require_route(snapshot_, receiver, sender);
    }
    partition_ = tenants::common_partition(snapshot_, simulation_.senders, simulation_.receivers());
    for (const PortRef sender : simulation_.senders) record.senders.push_back(party_at(sender));
    record.receiver = party_at(simulation_.receiver);
    if (simulation_.victim) record.victim = party_at(*simulation_.victim);
  }

  Clocking clocking() const override { return Clocking::model; }

  void run(const Traffic& flows, const Record& record, Phase& phase) override {
    ModelStage::Seats seats = {.receiver = {simulation_.receiver, &record.receiver},
                               .partition = partition_};
    for (std::size_t i = 0; i < flows.size(); ++i) {
      seats.senders.push_back({simulation_.senders[i], &record.senders[i]});
    }
    if (record.victim) seats.victim = {simulation_.victim.value(), &*record.victim};
    stage_.run({{seats, flows, phase}});
  }

  Model model() {
    if (partition_ != kDefaultPartition || experiment_.pkey_index != 0) {
      stage_.assume({"the P_Key index",
                     fmt::format("the model uses the partition {:#06x}, which the hosts share; a "
                                 "real run with --from uses it too, unless --pkey-index is given",
                                 partition_)});
    }
    return stage_.model();
  }

 private:
  Party party_at(PortRef port) {
    Party party = stage_.party_at(port);
    party.port.gid_index = experiment_.gid_index;
    return party;
  }

  const Experiment& experiment_;
  const Snapshot& snapshot_;
  const Simulation& simulation_;
  ModelStage stage_;
  unsigned partition_ = kDefaultPartition;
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
