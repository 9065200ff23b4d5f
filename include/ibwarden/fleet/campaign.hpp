#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ibwarden/fleet/record_file.hpp"
#include "ibwarden/fleet/site.hpp"

// A test of many hosts: its plan, its rounds, and the retests that they call for.
namespace ibwarden::fleet {

enum class Routing : std::uint8_t {
  fixed,
  adaptive,
  to_be_confirmed,  // by the switches' counters, in every round
  unknown           // the counters that would confirm the routes cannot be read
};

struct Order {
  Purpose purpose = Purpose::scan;
  verify::Experiment experiment;  // without hosts; a scan takes only its window and link rate
  ServiceLevel sl{};              // `sl` and `dscp` are only for a scan
  std::optional<std::uint8_t> dscp;
  const Snapshot* earlier = nullptr;  // only what has changed since then is tested
  Routing routing = Routing::fixed;
  std::size_t most_at_once = SIZE_MAX;
  bool chooses_partitions = true;  // if not, flows take the experiment's P_Key index
};

// How many bytes each port has sent so far, where that can be read.
using ReadSent =
    std::function<std::vector<std::optional<std::uint64_t>>(const std::vector<PortRef>&)>;

struct Progress {
  unsigned round = 0;
  unsigned rounds = 0;  // retests increase this and `tests`
  std::size_t tests_done = 0;
  std::size_t tests = 0;
};

struct Instruments {
  ReadSent read_sent;  // needed to confirm routes
  std::function<void(const Progress&)> on_progress;
  RecordWriter* writer = nullptr;
};

class Campaign {
 public:
  // Plans it. Throws Error if the snapshot lacks the routes, or the policy promises nothing.
  Campaign(Site site, Order order);
  Campaign(Campaign&&) noexcept;
  ~Campaign();

  const Site& site() const;
  Report plan() const;
  bool has_work() const;

  // These watch the planned links for a second, and throw Error if others are using them.
  // The first uses the switches' counters, and so needs no agents.
  void require_idle_links(const ReadSent& read_sent);
  void require_idle_adapters(verify::Rig& rig);

  // The rig may be null if there is no work.
  Record run(verify::Rig* rig, const Instruments& instruments) &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ibwarden::fleet
