#pragma once

#include "round_runners.hpp"

namespace ibwarden::fleet {

enum class Pass : std::uint8_t { first, retest, longer_retest };

// Runs rounds, and adds them to the record.
class Stage {
 public:
  Stage(Field& field, const Roster& roster, const Instruments& instruments, Record& record)
      : field_(field), roster_(roster), instruments_(instruments), record_(record) {}

  const Field& field() const { return field_; }
  const Record& record() const { return record_; }
  // Plans without the members that have dropped out.
  Rounds plan(Run::Kind kind, std::vector<rounds::Request> requests,
              rounds::Terms terms = {}) const;
  // Leaves out a trial that has lost a member. Once flows are seen to stray from their routes, it
  // also leaves out those that test a port between switches.
  void run(Run::Kind kind, const Rounds& planned, Pass pass);
  // Runs loopback tests on those of the adapters that are still present, in as few rounds as the
  // order allows.
  void loop_back(const Ports& adapters);

  // What the rounds so far take on hardware.
  double seconds() const { return seconds_; }

 private:
  bool can_run(const rounds::Trial& trial) const;
  void run_round(Run::Kind kind, const rounds::Round& round, Pass pass);
  std::vector<Attempt> attempt(Run::Kind kind, const rounds::Round& round, Pass pass);
  void report_progress(std::size_t tests_done);

  Field& field_;
  const Roster& roster_;
  const Instruments& instruments_;
  Record& record_;
  Progress progress_;
  double seconds_ = 0;
  std::size_t class_turn_ = 0;
};

}  // namespace ibwarden::fleet
