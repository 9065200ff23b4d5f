#pragma once

#include <list>
#include <vector>

#include "readings.hpp"

namespace ibwarden::verify {

using Phases = std::vector<const Readings*>;

// What waking a sleeping thread may add to a round trip.
inline constexpr std::chrono::microseconds kWakeUp{20};

// A quantile of one sender's probes, with its 95% confidence interval.
struct Observation {
  std::chrono::nanoseconds least{};
  std::chrono::nanoseconds value{};
  std::chrono::nanoseconds most = std::chrono::nanoseconds::max();
};

// A record's phases by their kinds, and what several of them say together. A phase is null where
// the run did not get that far, or its format has none.
class Evidence {
 public:
  explicit Evidence(const Record& source);
  Evidence(const Evidence&) = delete;
  Evidence& operator=(const Evidence&) = delete;

  const Readings* find(PhaseKind kind, std::size_t subject = 0, unsigned turn = 0) const;
  // Whether each phase that the run should have is there, and no QP failed in it.
  bool is_whole() const;

  Observation observe(const Readings& phase, std::size_t sender, std::size_t promise,
                      double quantile, bool to_victim = false) const;
  // What a phase's load adds to the median round trip of a class.
  Observation added_wait(const Readings& phase, std::size_t sender, std::size_t promise,
                         bool to_victim = false) const;
  // How long this many bytes take on a sender's path.
  std::chrono::nanoseconds time_for(double bytes, std::size_t sender) const;
  unsigned mtu_of(std::size_t sender) const;

  // The rate of the narrowest link that is known on a sender's path.
  double path_rate(std::size_t sender) const;

  const Record& record;
  Phases alone;      // by class
  Phases contended;  // those in which shares are measured
  Phases sound;      // the contended phases in which the port was saturated and nothing interfered

 private:
  std::list<Readings> all_;
};

// A class's probes in all contended phases, except those in which a high-priority class is pushing.
traffic::Histogram under_load(const Phases& contended, std::size_t promise);

// "gpu, storage and backup".
std::string names_of(const Record& record, const Classes& classes);

}  // namespace ibwarden::verify
