#include "slurm_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/os/launcher.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"
#include "protocol.hpp"

namespace ibwarden::verify {
namespace {

// The program's output, or no lines if it fails.
std::vector<std::string> lines_from(const std::vector<std::string>& words,
                                    std::chrono::nanoseconds patience) try {
  os::RemoteProcess process(words);
  os::LineChannel output(process.output(), -1, kLongestMessage);
  std::vector<std::string> lines;
  for (const auto end = os::Clock::now() + patience; !output.ended() && os::Clock::now() < end;) {
    os::throw_if_interrupted();
    process.errors();
    os::wait_for_input({output.input()}, kHeartbeat);
    while (auto line = output.receive()) lines.push_back(std::move(*line));
  }
  if (process.finish(std::chrono::seconds(1)) != 0) lines.clear();
  return lines;
} catch (const Error&) {
  return {};
}

bool starts_with_any(const std::string& state, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return state.starts_with(name); });
}

}  // namespace

SlurmNodes::SlurmNodes(std::chrono::nanoseconds patience) {
  for (const std::string& line :
       lines_from({"sinfo", "--all", "--noheader", "--Node", "--format=%N %T"}, patience)) {
    const auto fields = text::split(line, ' ');
    if (fields.size() == 2) states_.emplace(fields[0], fields[1]);
  }
  const char* job = std::getenv("SLURM_JOB_ID");
  if (job == nullptr) return;
  // SLURM_JOB_NODELIST still has the nodes that the job has lost.
  std::set<std::string> nodes;
  for (const std::string& list : lines_from(
           {"squeue", "--noheader", fmt::format("--jobs={}", job), "--format=%N"}, patience)) {
    for (std::string& node : names_of_host_list(list)) nodes.insert(std::move(node));
  }
  if (!nodes.empty()) allocated_ = std::move(nodes);
}

std::string SlurmNodes::why_unusable(const std::string& host) const {
  const auto known = states_.find(host);
  const std::string state = known == states_.end() ? "" : known->second;
  if (starts_with_any(state, {"down"})) return "is down in Slurm";
  if (state.ends_with('*')) return "does not respond to Slurm";
  if (allocated_) return allocated_->contains(host) ? "" : "is not in this Slurm allocation";
  if (state.empty()) return states_.empty() ? "" : "is not a node that sinfo lists";
  // Such a node still runs the steps of a job that has it already.
  if (starts_with_any(state, {"drain", "fail", "future", "inval"})) {
    return fmt::format("takes no jobs: its state in Slurm is '{}'", state);
  }
  return "";
}

}  // namespace ibwarden::verify
