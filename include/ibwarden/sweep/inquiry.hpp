#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/sweep/sweep.hpp"

namespace ibwarden::sweep {

// Reads single tables from a fabric that was just swept, for callers that learn only from the sweep
// which tables they need. Answers and gaps are added to the snapshot. Throws os::Interrupted.
class Inquiry {
 public:
  // Uses the request's pacing and keys.
  Inquiry(mad::Transport& transport, SweepRequest request, Snapshot swept);
  ~Inquiry();

  const Snapshot& snapshot() const;
  Snapshot finish() &&;

  // As KnownTable::output(), for one request. The entry is not stored, because the snapshot holds
  // only whole tables.
  std::optional<PortNumber> output(NodeId node, Lid lid);

  void read_lanes(std::vector<Turn> turns);
  void read_arbitration(const std::vector<PortRef>& outputs);
  // The lanes, arbitration and counters of each hop, and the counters at each cable's far end.
  void read_hops(const std::vector<Turn>& hops);
  // Reads what read_hops() does, and the P_Key tables, along the route and along the SL's adaptive
  // paths. Returns those paths.
  OtherWays read_ways(const Route& route, ServiceLevel sl);
  // All that decides what becomes of packets between these adapters' ports, in both directions:
  // each switch's whole forwarding table, and the lanes, arbitration and P_Keys of the ports on the
  // way, and on any other that adaptive routing may take.
  void read_routes(const std::vector<PortRef>& these, const std::vector<PortRef>& those);
  // Reads the P_Key tables of the route's two ends, and of the ports between them that enforce
  // partitions.
  void read_partitions_on(const Route& route);
  void read_partitions(const std::vector<PortRef>& ports);
  // For a switch port, this also reads the counters of the switch's other ports.
  void read_counters(const std::vector<PortRef>& ports);

 private:
  void read_route(PortRef from, PortRef to);

  struct State;
  std::unique_ptr<State> state_;
};

// Asks for these lanes and paths, but leaves no gap where there is no answer: it is for questions
// whose answers can only clear a suspicion.
void ask_if_possible(mad::Transport& transport, const SweepRequest& request,
                     std::vector<Turn> turns, const std::vector<PathQuery>& paths,
                     Snapshot& snapshot);

}  // namespace ibwarden::sweep
