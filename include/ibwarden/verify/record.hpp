#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/fields.hpp"
#include "ibwarden/traffic/load.hpp"

// All that a run measured. The verdict is a function of this alone, so it can be examined again.
namespace ibwarden::verify {

inline constexpr std::size_t kMostSenders = 64;
inline constexpr unsigned kMostTurns = 4;

// What a high-priority class gets at one port from the low table alone, while every class is busy.
struct PriorityTurns {
  double share = 0;              // of the link, at least
  std::uint32_t wait_bytes = 0;  // the most that others send between two of its turns

  bool operator==(const PriorityTurns&) const = default;
};

// What the policy promises one class.
struct Promise {
  std::string name;
  ServiceLevel sl{};
  std::optional<std::uint8_t> dscp;
  bool high_priority = false;
  std::optional<double> share;
  std::optional<std::chrono::nanoseconds> max_latency;
  std::optional<std::chrono::nanoseconds> max_latency_p99;
  bool is_pushed = false;     // it has high priority, and one phase tests it at a high rate
  bool has_workload = false;  // the run then has a phase for workloads
  bool is_lossy = false;      // a RoCE switch would drop its excess, so it is paced
  std::optional<PriorityTurns> turns;  // if it has high priority, and the high table is idle

  bool operator==(const Promise&) const = default;
};

// A mask with a bit for each promise's SL.
std::uint16_t levels_of(const std::vector<Promise>& promises);

// A sender or the receiver, as its agent described itself.
struct Party {
  std::string host;  // as the user named it
  std::string host_name;
  std::string kernel;
  traffic::PortInfo port;
  unsigned cpus = 0;
  bool events = false;  // it slept until completions came, instead of polling

  // "node1:mlx5_0:1".
  std::string label() const;
  PortPlace place() const;
  bool same_port_as(const Party& other) const;
  bool operator==(const Party&) const = default;
};

// Where switches adapt for the flows' SLs, and so may send a packet by one port or another.
struct Adaptation {
  std::uint16_t levels = 0;  // a bit for each such SL
  std::size_t ports = 0;     // how many ports a packet to the receiver may take or avoid
  // Where the flows would compete if they kept to the forwarding tables. Empty if that is the
  // bottleneck itself.
  std::string port_by_tables;

  bool operator==(const Adaptation&) const = default;
};

// Where the flows compete, which is all that a run says anything about.
struct Bottleneck {
  enum class Kind {
    sender,       // the one sender's own adapter
    switch_port,  // where more is offered than a port can send
    none          // several senders, but too slow to overload any port
  };

  Kind kind = Kind::sender;
  std::string name;
  std::optional<PortPlace> place;
  double bits_per_second = 0;
  bool rate_was_given = false;
  std::optional<Adaptation> adaptation;

  bool operator==(const Bottleneck&) const = default;
};

// An output port on a sender's way, as the snapshot has it.
struct Hop {
  PortPlace place;
  double bits_per_second = 0;
  // How its tables differ from the policy. This locates a fault, but never fails a run by itself.
  std::string flaw;

  bool operator==(const Hop&) const = default;
};

// The part of a sender's ways on which adaptive routing has a choice.
struct Spread {
  double most_bits_per_second = 0;   // of all the sender's paths together
  double least_bits_per_second = 0;  // of the narrowest link
  std::vector<Hop> flawed_there;     // there may be thousands of ports, so only these are kept
  std::vector<Hop> flawed_back;

  bool operator==(const Spread&) const = default;
};

struct Path {
  std::vector<Hop> there;  // here and in `back`, only the ports that every packet takes
  std::vector<Hop> back;
  std::optional<Spread> spread;

  bool operator==(const Path&) const = default;
};

// What a simulated run rests on.
struct Model {
  std::uint64_t seed = 0;
  std::string hardware;
  std::vector<std::string> planted;  // such as "leaf001 port 5 carries 50% of its rate"
  std::vector<NotChecked> assumptions;

  bool operator==(const Model&) const = default;
};

void declare(text::Fields& fields, Model& model);

struct FlowRecord {
  std::size_t promise = 0;
  traffic::FlowSpec spec;
  double messages_per_second = 0;  // 0 if it was not paced
  traffic::StreamResult result;

  bool operator==(const FlowRecord&) const = default;
};

struct ProbeRecord {
  std::size_t promise = 0;
  traffic::ProbeResult result;
  bool to_victim = false;

  bool operator==(const ProbeRecord&) const = default;
};

// What one party did and saw in a phase.
struct Contribution {
  std::vector<FlowRecord> flows;
  std::vector<ProbeRecord> probes;
  std::chrono::nanoseconds out_of_step{};  // at most how far its window was from the others'
  // From the port's counters, which include other programs' traffic: the rate sent for a sender,
  // and the rate received for the receiver.
  std::optional<double> port_bits_per_second;
  std::optional<std::uint64_t> losses;  // lost packets, by the adapter's counters

  bool operator==(const Contribution&) const = default;
};

enum class PhaseKind {
  pilot,
  alone,      // one class from every sender, while probes time the quiet ones
  together,   // every class from every sender
  aggressor,  // one class from every sender on more QPs, and each other from as few as can carry it
  sl_sweep,
  idle,     // only probes
  solo,     // every class from one sender
  push,     // together, while a high-priority class asks for much of the link
  workload  // together, with the policy's sizes and reads
};

struct Phase {
  PhaseKind kind = PhaseKind::together;
  std::size_t subject = 0;  // the class that the phase is about; in a solo, the sender
  std::chrono::nanoseconds interval{};
  unsigned intervals = 0;
  std::chrono::nanoseconds lead{};  // the lead-in; the lead-out is half as long
  std::vector<Contribution> senders;
  Contribution receiver;
  unsigned turn = 0;  // an aggressor phase may repeat, with other senders for the other classes

  // Whether shares are measured in it.
  bool is_contended() const {
    return kind == PhaseKind::together || kind == PhaseKind::aggressor || kind == PhaseKind::push;
  }
  std::chrono::duration<double> measured() const { return interval * intervals; }
  bool operator==(const Phase&) const = default;
};

struct Record {
  std::string started;
  std::string version;  // of ibwarden, which is the same on every host
  std::string policy_file;
  std::string policy_text;
  std::vector<Promise> promises;
  double tolerance = 0;  // of shares, from 0 to 1
  std::vector<Party> senders;
  Party receiver;
  Bottleneck bottleneck;
  std::vector<Phase> phases;
  std::string interruption;     // why the run stopped early, if it did
  std::optional<Party> victim;  // a second receiver, which gets only probes
  std::vector<Path> paths;      // one for each sender, if there was a snapshot with routes
  std::optional<Model> model;   // if the run was simulated
  // Format 1 has no idle, solo, push or workload phase, and its aggressors have only more QPs.
  unsigned format = 2;

  bool operator==(const Record&) const = default;
};

// "gpu alone", "together", "gpu as aggressor".
std::string name_of(const Phase& phase, const std::vector<Promise>& promises);

// The schema ibwarden.verify/FORMAT.
text::Json to_json(const Record& record);
// Reads a record, or a JSON report that holds one. Throws Error.
Record read_record(const std::string& path);
Record read_record(os::TextInput& input);
Record record_from(const text::Json& json);

}  // namespace ibwarden::verify
