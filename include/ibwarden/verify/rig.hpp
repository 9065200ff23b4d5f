#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/verify/experiment.hpp"

// A set of adapters on which many groups of flows run at once. They are real adapters, or the
// packet model's.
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

// One phase of the flows from some adapters to one. Adapters are indexes into Rig::adapters().
struct Job {
  std::vector<std::size_t> senders;
  std::size_t receiver = 0;           // if it is the one sender, the flows never leave the adapter
  std::optional<unsigned> partition;  // without its top bit; absent for the experiment's index
  std::size_t classes = 1;
  Traffic flows;
  Phase phase;                        // comes with its timing, and gets the contributions
  std::string failure;                // why the phase has no contributions; names the host
  bool meets_the_one_before = false;  // it shares a cable with the previous job; no other jobs do
};

// A host or an adapter that never joined the test, or dropped out of it.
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
  // Watches the adapters for that time. Gives each one's rate in its busier direction, in bits a
  // second, or nothing if its counters cannot be read.
  virtual std::vector<std::optional<double>> watch_traffic(std::chrono::nanoseconds time) = 0;
  // Runs the jobs at the same time. No adapter may be in two jobs. One job's failure does not
  // affect the others.
  virtual void run(std::vector<Job>& jobs) = 0;
  // Present if the rig is the packet model, whose windows may be short.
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
  std::vector<WantedAdapter> adapters;  // empty means every active port of every device
};

struct Launch {
  std::vector<WantedHost> hosts;
  unsigned fan_out = 32;  // how many may be logging in at once
  // Where agents that srun started call back, as HOST, HOST:PORT or :PORT. If it is empty, an
  // address is chosen.
  std::string callback;
  std::function<void(std::size_t started, std::size_t all)> on_progress;
};

// Starts one agent on each host. It uses only the experiment's launcher, program, version,
// patience, waiting and addressing. Throws Error only if no adapter at all could be opened. The
// agents outlast any pause between calls, and stop within seconds once the rig or its process is
// gone.
std::unique_ptr<Rig> start_agents(const Experiment& experiment, const Launch& launch,
                                  const Log& log);

}  // namespace ibwarden::verify
