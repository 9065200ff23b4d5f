#pragma once

#include <memory>
#include <vector>

#include "ibwarden/packets/network.hpp"
#include "ibwarden/traffic/load.hpp"

// Adapters on the packet model. Endpoints, streams and probes run on them unchanged, in virtual
// time. They offer RC writes and reads.
namespace ibwarden::traffic {

// What an adapter's port would say of itself. Throws Error if the snapshot lacks its MTU.
PortInfo simulated_port(const Snapshot& snapshot, PortRef adapter);

// All that one adapter runs in a window.
struct Load {
  PortRef adapter;
  std::vector<Stream> streams;
  std::vector<Stream> probes;
};

struct LoadResult {
  std::vector<StreamResult> streams;
  std::vector<ProbeResult> probes;
  PortBytes counted;  // by its port, in the window
};

// A simulator runs one window. It must outlive its endpoints, and the snapshot must outlive it.
class Simulator {
 public:
  Simulator(const Snapshot& snapshot, const packets::Hardware& hardware,
            const packets::Faults& faults);
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  ~Simulator();

  // `info` is that of simulated_port(), perhaps with a GID index.
  const Device& open(PortRef adapter, const PortInfo& info, PartitionKey key);

  // Virtual time starts at the clock's epoch.
  std::vector<LoadResult> run(const std::vector<Load>& loads, const Window& window);

  const packets::Network& network() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ibwarden::traffic
