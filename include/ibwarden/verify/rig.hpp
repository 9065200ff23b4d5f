#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/verify/experiment.hpp"

// Many adapters, on which many groups of flows run at once: those of hosts, or the packet model's.
namespace ibwarden::verify {

struct PlannedFlow {
  std::size_t promise = 0;
  traffic::FlowSpec spec;
  double messages_per_second = 0;  // 0 is unpaced
  bool is_probe = false;
  bool to_victim = false;
};

// By sender.
using Traffic = std::vector<std::vector<PlannedFlow>>;

// One phase of the flows from some adapters to one. Adapters are places in Rig::adapters().
struct Job {
  std::vector<std::size_t> senders;
  std::size_t receiver = 0;           // if it is the one sender, the flows never leave the adapter
  std::optional<unsigned> partition;  // without its top bit; absent for the experiment's index
  std::size_t classes = 1;
  Traffic flows;
  Phase phase;                        // comes with its timing, and gets the contributions
  std::string failure;                // why it has none; it names the host
  bool meets_the_one_before = false;  // on a cable, which jobs otherwise never do
};

// A host, or an adapter of one, that takes no part or no further part.
struct Absentee {
  std::string name;  // "gpu07" or "gpu07:mlx5_3"
  std::string why;   // follows the name in a sentence: "did not answer for 30 s"

  bool operator==(const Absentee&) const = default;
};

class Rig {
 public:
  virtual ~Rig() = default;

  // The list never changes. An adapter stays in it when its host dies.
  virtual const std::vector<Party>& adapters() const = 0;
  virtual bool is_alive(std::size_t /*adapter*/) const { return true; }
  virtual std::vector<Absentee> absentees() const { return {}; }
  // What each adapter sends or receives meanwhile, whichever is more, in bits a second. Nothing for
  // one whose counters cannot be read.
  virtual std::vector<std::optional<double>> watch_traffic(std::chrono::nanoseconds time) = 0;
  // All at once. No adapter has a part in two. What goes wrong with one job costs no other.
  virtual void run(std::vector<Job>& jobs) = 0;
  // If it is the packet model, whose windows may be short.
  virtual std::optional<Model> model() const { return std::nullopt; }
};

// A port of a host. It is found by its GUID if that is known, and otherwise by its device's name.
struct WantedAdapter {
  std::optional<Guid> node_guid;
  std::string device;
  std::optional<unsigned> port;  // absent for all that are active
};

struct WantedHost {
  std::string name;
  std::vector<WantedAdapter> adapters;  // none for every active port of every device
};

struct Launch {
  std::vector<WantedHost> hosts;
  unsigned fan_out = 32;  // how many may be logging in at once
  // Where agents that srun started call back, as HOST, HOST:PORT or :PORT. Empty chooses.
  std::string callback;
  std::function<void(std::size_t started, std::size_t all)> on_progress;
};

// One agent to a host. Of the experiment it takes the launcher, the program, the version, the
// patience, the waiting and the addressing. Throws Error only if no adapter at all could be opened.
// The agents outlast any pause between calls, and stop within seconds once the rig or its process
// is gone.
std::unique_ptr<Rig> start_agents(const Experiment& experiment, const Launch& launch,
                                  const Log& log);

}  // namespace ibwarden::verify
