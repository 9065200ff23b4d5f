#include "slurm_step.hpp"

#include <algorithm>

#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "link.hpp"
#include "protocol.hpp"

namespace ibwarden::verify {
namespace {

constexpr std::string_view kNodeMark = "ibwarden-node:";
constexpr std::string_view kExitMark = "ibwarden-exit:";

// srun labels lines only with a task's number. The shell adds which node that is, where it sees
// srun, and how the agent ended, even if ibwarden is missing there, or old.
std::vector<std::string> step_words(const Experiment& experiment,
                                    const std::vector<std::string>& nodes) {
  const std::string script = fmt::format(
      R"(echo "{}$SLURMD_NODENAME $SLURM_LAUNCH_NODE_IPADDR"; "$0" agent 2>&1; echo "{}$?")",
      kNodeMark, kExitMark);
  return experiment.launcher.words_for_step(nodes, {"/bin/sh", "-c", script, experiment.program});
}

std::optional<std::string_view> text_after(std::string_view line, std::string_view mark) {
  const std::size_t at = line.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  return line.substr(at + mark.size());
}

}  // namespace

SlurmStep::SlurmStep(const Experiment& experiment, const std::vector<std::string>& nodes,
                     const std::string& callback)
    : experiment_(experiment),
      callback_(callback),
      srun_(step_words(experiment, nodes)),
      output_(srun_.output(), srun_.input(), kLongestMessage),
      errors_(srun_.error_stream(), -1, kLongestMessage) {
  for (const std::string& node : nodes) tasks_.try_emplace(node);
}

SlurmStep::~SlurmStep() {
  const auto end = os::Clock::now() + std::chrono::seconds(has_calls_ ? 2 : 0);
  while (!output_.ended() && os::Clock::now() < end) {
    os::wait_for_input({output_.input()}, kHeartbeat / 10);
    while (output_.receive() || errors_.receive()) {
    }
  }
  srun_.finish(end - os::Clock::now());
}

std::map<std::string, SlurmStep::Call> SlurmStep::await_calls(
    const std::function<void(std::size_t)>& on_progress) {
  // After a failed launch, srun waits half a minute for the step to end. It names the nodes at
  // once.
  const auto patience = [this] {
    return has_failed_to_launch_ ? kHeartbeat : kLoginPatience * experiment_.patience;
  };
  while (settled_ < tasks_.size() && !output_.ended() &&
         os::Clock::now() - last_progress_ < patience()) {
    std::vector<int> inputs = callback_.value().inputs();
    inputs.insert(inputs.end(), {output_.input(), errors_.ended() ? -1 : errors_.input()});
    os::wait_for_input(inputs, kHeartbeat / 2);
    os::throw_if_interrupted();
    const std::size_t before = settled_;
    drain();
    invite();
    take_calls();
    if (settled_ != before) on_progress(settled_);
  }
  callback_.reset();
  drain();
  explain_the_rest();
  std::map<std::string, Call> calls;
  for (auto& [node, task] : tasks_) calls.emplace(node, std::move(task.call));
  tasks_.clear();
  by_label_.clear();
  return calls;
}

void SlurmStep::drain() {
  constexpr unsigned kMostLinesAtOnce = 100'000;
  for (os::LineChannel* channel : {&output_, &errors_}) {
    for (unsigned lines = 0; lines < kMostLinesAtOnce; ++lines) {
      const auto line = channel->receive();
      if (!line) break;
      take_line(*line);
    }
  }
}

void SlurmStep::take_line(std::string_view line) {
  const std::size_t colon = line.find(':');
  const auto label = text::parse_unsigned(text::trim(line.substr(0, colon)));
  if (colon == std::string_view::npos || !label) return take_sruns_line(line);
  line = text::trim(line.substr(colon + 1));
  if (const auto known = by_label_.find(*label); known != by_label_.end()) {
    return take_tasks_line(*known->second, line);
  }
  const std::string_view where = text_after(line, kNodeMark).value_or("");
  const auto task = tasks_.find(where.substr(0, where.find(' ')));
  if (task == tasks_.end()) return take_sruns_line(line);  // slurmstepd's, or a prolog's
  if (std::exchange(task->second.has_begun, true)) return;
  by_label_[*label] = &task->second;
  if (callback_) callback_->expect_calls_at(std::string(text_after(where, " ").value_or("")));
  last_progress_ = os::Clock::now();
}

// "srun: error: Task launch for StepId=7.0 failed on node gpu07: Communication connection failure"
void SlurmStep::take_sruns_line(std::string_view line) {
  constexpr std::size_t kKeptLines = 3;
  if (text::trim(line).empty()) return;
  if (sruns_words_.size() == kKeptLines) sruns_words_.erase(sruns_words_.begin());
  sruns_words_.push_back(fmt::format("{:.200}", line));
  const auto failure = text_after(line, " failed on node ");
  if (!failure || !text_after(line, "Task launch")) return;
  const auto task = tasks_.find(failure->substr(0, failure->find(':')));
  if (task == tasks_.end()) return;
  has_failed_to_launch_ = task->second.call.spoilt_the_step = true;
  give_up(task->second,
          fmt::format("has no agent: srun could not start one ({:.200})",
                      text_after(*failure, ": ").value_or("")),
          "check slurmd and its log on that node");
}

void SlurmStep::take_tasks_line(Task& task, std::string_view line) {
  constexpr std::size_t kMostWords = 300;
  if (task.is_settled() || line.empty()) return;
  if (const auto status = text_after(line, kExitMark)) {
    const std::string words = on_one_line(task.last_words);
    return give_up(task,
                   fmt::format("has no agent: it did not start (exit status {:.10}){}", *status,
                               words.empty() ? "" : "; its last words: '" + words + "'"),
                   usual_remedy());
  }
  if (line.starts_with(kAgentMark)) try {
      const text::Json said = text::parse_json(line.substr(kAgentMark.size()), {});
      if (const text::Json* cause = said.find("error")) {
        return give_up(task, fmt::format("has an agent that failed: {:.300}", cause->as_string()),
                       said.at("remedy").as_string());
      }
      if (const auto problem = version_problem(said, experiment_.version)) {
        give_up(task, problem->cause, problem->remedy);
      }
      return;
    } catch (const Error&) {
      line.remove_prefix(kAgentMark.size());
    }
  task.last_words.append(line).append("\n");
  task.last_words.erase(0, task.last_words.size() - std::min(task.last_words.size(), kMostWords));
}

// srun copies its input to every task. Any user could read a command line.
void SlurmStep::invite() {
  if (!callback_.value().is_listening() || std::exchange(has_invited_, true)) return;
  output_.send(to_string(callback_->invitation(kLongestTime)),
               os::Clock::now() + experiment_.patience);
  srun_.close_input();
}

void SlurmStep::take_calls() {
  for (Callback::Caller& caller : callback_.value().answer()) {
    const auto task = tasks_.find(caller.node);
    if (task == tasks_.end() || task->second.is_settled()) continue;
    task->second.call.socket = std::move(caller.socket);
    has_calls_ = true;
    ++settled_;
    last_progress_ = os::Clock::now();
  }
}

void SlurmStep::give_up(Task& task, std::string why, std::string remedy) {
  if (!task.is_settled()) ++settled_;
  task.call.socket.close();
  task.call.why_not = std::move(why);
  task.call.remedy = std::move(remedy);
  last_progress_ = os::Clock::now();
}

// srun passes its input to no task until all have begun, so one node that stalls holds up the rest.
void SlurmStep::explain_the_rest() {
  const bool is_over = output_.ended() || has_failed_to_launch_;
  const bool is_held_up = !is_over && !has_calls_ && !by_label_.empty();
  const std::string time = text::format_duration(kLoginPatience * experiment_.patience);
  for (auto& [node, task] : tasks_) {
    if (!task.call.why_not.empty() || (task.call.socket && !is_over)) continue;
    if (is_over) {
      give_up(task, "has no agent: srun's step ended" + srun_words(), usual_remedy());
    } else if (task.has_begun) {
      give_up(task, fmt::format("has no agent: it did not call back for {}", time),
              "give --callback an address and a port that the nodes can reach");
    } else {
      task.call.spoilt_the_step = is_held_up;
      give_up(task,
              fmt::format("has no agent: srun did not start one within {}{}", time, srun_words()),
              "run inside an allocation that has the node, or give a longer --timeout");
    }
  }
}

std::string SlurmStep::srun_words() const {
  if (sruns_words_.empty()) return "";
  return fmt::format("; srun's last words: '{}'", text::join(sruns_words_, " / "));
}

std::string SlurmStep::usual_remedy() const {
  return fmt::format(
      "check that srun reaches the node, and that it has {} (or give the path with --agent)",
      experiment_.program);
}

}  // namespace ibwarden::verify
