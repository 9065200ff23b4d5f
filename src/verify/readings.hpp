#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

// A mean, and the half-width of its 95% confidence interval.
struct Estimate {
  double value = 0;
  double margin = 0;
};

// The figures of one phase. Rates and shares count headers, as a port's arbiter does.
class Readings {
 public:
  Readings(const Record& record, const Phase& phase);

  const Phase& phase() const { return phase_; }
  std::string name() const { return name_of(phase_, record_.promises); }

  // Of every class and sender, and as a part of the bottleneck's rate.
  double bits_per_second() const { return total_; }
  double utilisation() const { return total_ / record_.bottleneck.bits_per_second; }
  double bits_per_second(std::size_t promise) const;

  // A class's part of what the classes that have shares sent, and of their QPs.
  Estimate share(std::size_t promise) const;
  double part_of_queue_pairs(std::size_t promise) const;

  // The probes of a class, from all senders.
  traffic::Histogram round_trips(std::size_t promise) const;

  // What the adapters' counters saw beyond this run's traffic, at the port where it was most.
  // Nothing if no counter could be trusted.
  struct Stranger {
    std::string port;
    double bits_per_second;
  };
  std::optional<Stranger> other_traffic() const;

  // The first QP failure, with its class and sender.
  std::optional<std::string> failure() const;

 private:
  const Record& record_;
  const Phase& phase_;
  std::vector<std::vector<double>> bytes_;  // by class and interval
  std::vector<double> counted_;             // what each sender's port should count, a second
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
