#pragma once

#include <functional>
#include <map>

#include "callback.hpp"
#include "ibwarden/verify/experiment.hpp"

namespace ibwarden::verify {

// One step of srun, with an agent on each node. Closing their connections ends it.
class SlurmStep {
 public:
  // What came of one node's task.
  struct Call {
    os::Descriptor socket;
    std::string why_not;  // if there is no socket; it follows the host's name in a sentence
    std::string remedy;
    bool spoilt_the_step = false;  // the others may start in a step without this node
  };

  // No node is named twice. The experiment outlives this. Throws Error.
  SlurmStep(const Experiment& experiment, const std::vector<std::string>& nodes,
            const std::string& callback);
  SlurmStep(const SlurmStep&) = delete;
  SlurmStep& operator=(const SlurmStep&) = delete;
  ~SlurmStep();

  // Waits until each node has called back or has been given up, and returns the outcomes by node.
  // The callback's port is then closed.
  std::map<std::string, Call> await_calls(
      const std::function<void(std::size_t settled)>& on_progress);

  // Takes what srun has printed. Call it now and then, or srun blocks.
  void drain();

 private:
  struct Task {
    bool is_settled() const { return call.socket || !call.why_not.empty(); }

    Call call;
    bool has_begun = false;
    std::string last_words;
  };

  void take_line(std::string_view line);
  void take_sruns_line(std::string_view line);
  void take_tasks_line(Task& task, std::string_view line);
  void invite();
  void take_calls();
  void give_up(Task& task, std::string why, std::string remedy);
  void explain_the_rest();
  std::string srun_words() const;
  std::string usual_remedy() const;

  const Experiment& experiment_;
  std::optional<Callback> callback_;
  os::RemoteProcess srun_;
  os::LineChannel output_;
  os::LineChannel errors_;
  std::map<std::string, Task, std::less<>> tasks_;  // by node
  std::map<std::uint64_t, Task*> by_label_;
  std::size_t settled_ = 0;
  bool has_invited_ = false;
  bool has_calls_ = false;
  bool has_failed_to_launch_ = false;
  os::Clock::time_point last_progress_ = os::Clock::now();
  std::vector<std::string> sruns_words_;
};

}  // namespace ibwarden::verify
