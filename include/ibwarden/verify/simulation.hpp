#pragma once

#include <string_view>

#include "ibwarden/fabric/select.hpp"
#include "ibwarden/packets/hardware.hpp"
#include "ibwarden/verify/rig.hpp"

// An experiment on the packet model, with the tables that a snapshot holds.
namespace ibwarden::verify {

struct Simulation {
  std::vector<PortRef> senders;
  PortRef receiver;
  std::optional<PortRef> victim;
  packets::Hardware hardware;
  packets::Faults faults;

  // The receiver, and the victim if there is one.
  std::vector<PortRef> receivers() const;
};

// The port that an agent would open for these words. If the host has several, it is the first by
// name. Throws Error unless the words name exactly one host.
PortRef host_port(const Fabric& fabric, const Resolver& resolver, std::string_view words);

// The simulation's ports take the place of the experiment's hosts. Throws Error if the snapshot
// lacks a table, a route is broken, or the ports share no partition.
Record simulate_experiment(Experiment experiment, const Snapshot& snapshot,
                           const Simulation& simulation);

// A rig with these adapters, in this order. The snapshot must outlive the rig, which throws Error
// when it needs a table that the snapshot lacks.
std::unique_ptr<Rig> model_rig(const Snapshot& snapshot, std::vector<PortRef> adapters,
                               const packets::Hardware& hardware, const packets::Faults& faults);

}  // namespace ibwarden::verify
