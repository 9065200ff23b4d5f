#pragma once

#include "files/managed_files.hpp"
#include "steps/prover.hpp"

namespace ibwarden::rollout {

// Changes the master's files and verifies the result on the fabric. If that fails, it undoes the
// change.
class MasterStep {
 public:
  struct Outcome {
    std::optional<CheckedFabric> proof;  // absent if it failed, which the report then says
    bool is_settled = true;              // OpenSM was seen to run on the files as they now are
  };

  MasterStep(const Plan& plan, const Controls& controls, Reloader& reloader, const Prover& prover,
             ManagedFiles& files, Report& report);

  // Throws only if nothing was changed.
  Outcome run();

 private:
  // Returns why it failed, or nothing.
  std::string go_forward();
  std::string load(const FileSet& files, const qos::drift::Intent& intent);
  bool undo(const std::string& failure);
  bool restore_tables(const qos::opensm::Files& old);
  void reload_and_settle(qos::opensm::Files files);
  bool attempt(const std::function<bool()>& step);
  void report_undone(const std::string& failure, const PreviousSettings& previous);

  const Plan& plan_;
  const Change& change_;
  const Controls& controls_;
  Reloader& reloader_;
  const Prover& prover_;
  ManagedFiles& files_;
  Report& report_;
  std::optional<Guid> master_;
  CheckedFabric last_;
  bool reloaded_ = false;
  bool last_reload_worked_ = false;  // the last reload while undoing
};

}  // namespace ibwarden::rollout
