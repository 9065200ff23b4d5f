#pragma once

#include "steps/reloader.hpp"

namespace ibwarden::rollout {

// A reading of the fabric, compared with one set of files.
struct CheckedFabric {
  Snapshot snapshot;
  std::vector<qos::drift::Difference> differences;
  Report report;
  bool holds = false;
  // A sign, apart from the differences, that the master does not run on the files. Empty if none.
  std::string master_lags;

  bool differs_in(qos::drift::Difference::Kind kind) const;
};

// What a reading must show.
struct Expectation {
  const qos::drift::Intent& intent;
  std::optional<Guid> master;
  // A difference that this earlier snapshot already had is accepted.
  const Snapshot* or_as = nullptr;
};

// Reads the fabric until it agrees with a manager's files.
class Prover {
 public:
  Prover(const Plan& plan, const RolloutOptions& options, const Controls& controls,
         Reloader& reloader)
      : plan_(plan), options_(options), controls_(controls), reloader_(reloader) {}

  CheckedFabric look(const Expectation& expected) const;
  // Waits until two readings in a row match, or until there has been no progress for --patience. A
  // single reading could be taken in the middle of a sweep. Throws ManagerGone.
  CheckedFabric settle(const Expectation& expected, const Fabric& at_reload) const;

 private:
  const Plan& plan_;
  const RolloutOptions& options_;
  const Controls& controls_;
  Reloader& reloader_;
};

// Queries for the rules of both the old and the new files, since a rule that was removed must be
// seen to be gone.
QueryPlan queries_of(const Plan& plan, qos::drift::Breadth breadth);

}  // namespace ibwarden::rollout
