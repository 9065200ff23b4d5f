#pragma once

#include <vector>

#include "event.hpp"
#include "format.hpp"

namespace ibwarden::audit {
class PortActivity;
}

namespace ibwarden::monitor {

// Adds what each port's counters did since it was last read, however long ago that was.
class CounterRecorder {
 public:
  CounterRecorder(Database& database, Catalog& catalog, std::optional<Time> last_sweep);

  // The link was seen down, so its ports will count one drop that is already recorded.
  void expect_drop(const LinkKey& link);
  void record(Time time, const Snapshot& snapshot, Events& events);

 private:
  struct Memory {
    std::optional<Time> read_at;
    PortCounters counters;
    std::uint64_t known_drops = 0;  // drops that the history has, but `counters` not yet
  };
  // What a port's reading says of its link.
  struct News {
    std::uint64_t unknown_drops = 0;
    bool dropped = false;
    bool reset = false;
  };

  Memory& memory(PortId id);
  News record_port(Time time, PortId id, const PortCounters& counters, Usage& usage);
  bool record_errors(Time time, PortId id, const audit::PortActivity& activity);
  void tell_of_links(Time time, const Fabric& fabric, const std::map<PortRef, News>& news,
                     Events& events);

  Database& database_;
  Catalog& catalog_;
  std::vector<Memory> memories_;
};

}  // namespace ibwarden::monitor
