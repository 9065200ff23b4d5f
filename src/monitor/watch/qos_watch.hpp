#pragma once

#include "board.hpp"
#include "ibwarden/report/metrics.hpp"

namespace ibwarden::monitor {

// Reading the QoS tables takes longer than all the rest of a sweep, and they rarely change. So they
// are read every few sweeps, and sooner after an event that is likely to change them. In between,
// the last check's findings stand.
class QosWatch {
 public:
  QosWatch(std::function<Report(const Snapshot&)> check, std::uint64_t every)
      : check_(std::move(check)), every_(every) {}

  bool is_due() const { return check_ && sweeps_left_ == 0; }
  void hurry();
  // Checks the reading's QoS, if a check was due.
  void take(const Reading& reading);

  void add_to(Report& report) const;
  void write(report::Exposition& metrics) const;

 private:
  bool is_amiss() const;

  std::function<Report(const Snapshot&)> check_;
  std::uint64_t every_;
  std::uint64_t sweeps_left_ = 0;
  bool just_checked_ = false;
  std::optional<Time> checked_at_;
  Report last_;
};

}  // namespace ibwarden::monitor
