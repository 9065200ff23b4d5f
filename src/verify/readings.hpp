#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

using Classes = std::vector<std::size_t>;
using Sender = std::optional<std::size_t>;

Classes classes_with_shares(const Record& record);

// A mean, and the half-width of its 95% confidence interval.
struct Estimate {
  double value = 0;
  double margin = 0;
};

// Whether a class certainly got under a tenth of its share. No tolerance excuses that, although
// a small share is within the tolerance of zero.
bool is_starved(Estimate got, double promised);

// The figures of one phase. Rates and shares count headers, as a port's arbiter does.
class Readings {
 public:
  Readings(const Record& record, const Phase& phase);

  const Phase& phase() const { return phase_; }
  std::string name() const { return name_of(phase_, record_.promises); }

  // The total of all classes and senders, and that total as a fraction of the bottleneck's rate.
  double bits_per_second() const { return total_; }
  double utilisation() const { return total_ / record_.bottleneck.bits_per_second; }
  // These count all senders, unless one sender is given.
  double bits_per_second(std::size_t promise, Sender sender = {}) const;
  double sent_by(std::size_t sender) const { return sent_.at(sender); }

  // A class's fraction of the traffic of the classes in `among`, or else of all classes with
  // shares.
  Estimate share(std::size_t promise, const Classes& among, Sender sender = {}) const;
  Estimate share(std::size_t promise) const;
  // Whether every sender ran every class that any of them did.
  bool is_symmetric() const;

  // The probes of a class to the receiver, from all senders.
  traffic::Histogram round_trips(std::size_t promise) const;
  // Null if the sender ran none.
  const FlowRecord* flow(std::size_t sender, std::size_t promise) const;
  const traffic::ProbeResult* probe(std::size_t sender, std::size_t promise,
                                    bool to_victim = false) const;

  // What the adapters' counters saw beyond this run's traffic, at the port where it was most.
  // Nothing if no counter could be trusted.
  struct Stranger {
    std::string port;
    double bits_per_second;
  };
  std::optional<Stranger> other_traffic() const;

  // The first QP failure on the way to the receiver, with its class and sender.
  std::optional<std::string> failure(bool of_dead_flows_too = true) const;

 private:
  std::vector<double> bytes_of(std::size_t promise, Sender sender) const;

  const Record& record_;
  const Phase& phase_;
  std::vector<double> sent_;     // by each sender, in bits a second
  std::vector<double> counted_;  // the same, as the sender's port counters should show it
  double total_ = 0;
};

std::uint64_t bytes_in(const FlowRecord& flow);
bool was_answered(const ProbeRecord& probe);

// A class that, even alone, got nothing from one sender to the receiver.
struct DeadClass {
  std::size_t promise;
  std::size_t sender;
};

std::vector<DeadClass> dead_classes(const Record& record);

// "59.8%".
std::string percent(double part);

}  // namespace ibwarden::verify
