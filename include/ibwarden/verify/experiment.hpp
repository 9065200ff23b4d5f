#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/os/launcher.hpp"
#include "ibwarden/qos/policy.hpp"
#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

using Log = std::function<void(const std::string&)>;

enum class Waiting { automatic, poll, events };

struct Experiment {
  qos::Policy policy;  // may have no classes, for a sweep of SLs
  std::string policy_text;
  bool sl_sweep = false;
  std::vector<HostAddress> senders;
  HostAddress receiver;
  std::optional<HostAddress> victim;  // a second receiver, which gets only probes
  const Snapshot* snapshot = nullptr;

  os::Launcher launcher;
  std::string program;  // ibwarden's path on the hosts
  std::string version;
  std::chrono::nanoseconds patience = std::chrono::seconds(10);  // how long an agent may be silent

  std::optional<unsigned> gid_index;
  unsigned pkey_index = 0;
  bool rdma_cm = false;  // iWARP adapters use it without being asked
  Waiting waiting = Waiting::automatic;
  std::optional<double> link_rate;
  std::optional<std::chrono::nanoseconds> window;  // of a contended phase
  unsigned queue_pairs = 2;                        // of each class on each sender
  double tolerance = 0.05;
};

// What a run would load, and for how long. It starts nothing.
// Throws Error if the policy promises nothing that traffic could test.
Report plan_of(const Experiment& experiment);

// Throws Error if the run cannot start. What goes wrong later is in the record.
Record run_experiment(const Experiment& experiment, const Log& log);

// Runs as an agent: serves a coordinator on standard input and output, until the coordinator closes
// the input or falls silent.
void serve_as_agent(const std::string& version);

}  // namespace ibwarden::verify
