#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "ibwarden/fabric/snapshot.hpp"

// What ports' counters did between two readings.
namespace ibwarden::audit {

using Seconds = std::chrono::duration<double>;

struct CounterChange {
  std::uint64_t increase = 0;  // after a reset or at saturation, only "at least this"
  bool reset = false;          // it fell, so `increase` is what it has counted since
  bool saturated = false;      // it has stopped, so an increase of 0 says nothing

  bool exact() const { return !reset && !saturated; }
  bool operator==(const CounterChange&) const = default;
};

// A view of two readings of one port, which must outlive it.
class PortActivity {
 public:
  PortActivity(const PortCounters& before, const PortCounters& now, Seconds elapsed)
      : before_(&before), now_(&now), elapsed_(elapsed) {}

  // Nothing unless both readings have the counter.
  std::optional<CounterChange> change(Counter counter) const;
  // Nothing unless the change is exact.
  std::optional<double> per_second(Counter counter) const;
  // `data` is Counter::transmit_data or Counter::receive_data.
  std::optional<double> bits_per_second(Counter data) const;
  // Some counter fell: the device restarted, or somebody cleared it.
  bool was_reset() const;

 private:
  const PortCounters* before_;
  const PortCounters* now_;
  Seconds elapsed_;
};

// Ports are matched by node GUID and number, since LIDs and NodeIds change. A GUID that several
// nodes share matches nothing. Both snapshots must outlive this, which stores little.
class Activity {
 public:
  // Without `elapsed`, it goes by time_between(), and throws Error unless that is positive.
  Activity(const Snapshot& before, const Snapshot& now, std::optional<Seconds> elapsed = {});

  Seconds elapsed() const { return elapsed_; }
  // These take a node or port of `now`. earlier() returns the same node or port in `before`.
  std::optional<NodeId> earlier(NodeId node) const;
  std::optional<PortRef> earlier(PortRef port) const;
  // Nothing unless its counters were read both times.
  std::optional<PortActivity> at(PortRef port) const;

 private:
  const Snapshot* before_;
  const Snapshot* now_;
  Seconds elapsed_;
  std::vector<std::optional<NodeId>> earlier_;
};

// Uses the snapshots' own timestamps. Returns nothing if either has none, as with a dump.
std::optional<Seconds> time_between(const Snapshot& before, const Snapshot& now);

}  // namespace ibwarden::audit
