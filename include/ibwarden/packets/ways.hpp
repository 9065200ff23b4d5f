#pragma once

#include <optional>
#include <vector>

#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/route.hpp"

// Every port that packets may leave by, where switches adapt.
namespace ibwarden::packets {

// From one adapter's port to another's.
struct Ways {
  std::vector<Turn> turns;        // all that a packet may take
  std::vector<PortRef> certain;   // the outputs that every packet takes, in order
  std::vector<PortRef> possible;  // the other outputs, sorted; none if there is only one way
};

// What the switches may do with packets of some SLs. One that did not say whether it adapts is
// taken to do as the others do.
class Choices {
 public:
  // The snapshot must outlive it.
  Choices(const Snapshot& snapshot, LevelSet levels);
  // Assumes that every switch adapts, whatever the switches report.
  static Choices of_every_switch(const Snapshot& snapshot);

  // The given SLs for which at least one switch adapts.
  LevelSet adaptive() const { return adaptive_; }
  bool adapts_at(NodeId node) const;
  std::vector<PortNumber> shortest(NodeId from_switch, PortRef to) {
    return shortest_.outputs(from_switch, to);
  }

  // The port in the switch's table, and the shortest ways if it adapts or its table is not known.
  std::vector<PortRef> outputs(NodeId from_switch, PortRef to);
  // Each output that packets from any of these adapters' ports may take, once.
  std::vector<PortRef> outputs_on_the_way(const std::vector<PortRef>& from, PortRef to);
  // Nothing unless the forwarding tables take packets there, as presumed_route() follows them.
  std::optional<Ways> between(PortRef from, PortRef to);

 private:
  const Snapshot& snapshot_;
  LevelSet adaptive_;
  bool all_adapt_ = false;
  ShortestWays shortest_;
};

}  // namespace ibwarden::packets
