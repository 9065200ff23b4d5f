#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/verify/experiment.hpp"

namespace ibwarden::verify {

// Why an agent did not start, or dropped out.
struct AgentLoss {
  std::string why;  // follows its host's name in a sentence
  Problem problem;  // for a run that cannot go on without it
  bool had_started = false;
};

// The coordinator's end of the talk with one agent. Nothing here waits for the agent.
class AgentLink {
 public:
  // The experiment and the log outlive it.
  AgentLink(std::string name, const Experiment& experiment, const Log& log)
      : name_(std::move(name)), experiment_(experiment), log_(log) {}

  // Call one of these three first. The agent's greeting is then awaited, unless it is lost.
  void launch(const std::string& host);
  void adopt(os::Descriptor socket);
  void refuse(const std::string& why, const std::string& remedy);

  const std::string& name() const { return name_; }
  const std::optional<AgentLoss>& loss() const { return loss_; }
  bool is_awaited() const { return awaited_; }
  int input() const { return channel_.value().input(); }

  void send(const text::Json& request);
  // Writes more of what the agent has not taken yet. True if nothing is left.
  bool flush();
  // The only call that another thread may make.
  void send_heartbeat();

  // Takes what has arrived, and returns the answer if that is among it.
  std::optional<text::Json> hear();
  // Call it now and then, after hear().
  void check_health();

  void lose(const std::string& what);
  // Closes the streams, which makes the agent exit. Returns its launcher, if it has its own.
  os::RemoteProcess* hang_up();

 private:
  void await_greeting(int input, int output);
  std::optional<text::Json> take_line(const std::string& line);
  void take_greeting(const text::Json& greeting);
  void lose_to_closed_stream();
  void end_with(AgentLoss loss);

  std::string name_;
  const Experiment& experiment_;
  const Log& log_;
  std::optional<os::RemoteProcess> process_;
  os::Descriptor socket_;
  std::optional<os::LineChannel> channel_;
  bool started_ = false;
  bool awaited_ = false;
  os::Clock::time_point last_sign_;
  std::string noise_;
  std::optional<AgentLoss> loss_;

  std::mutex writing_;  // guards these two, and writes to the channel
  bool is_writable_ = false;
  std::string unsent_;
};

// The lines that are not blank, with slashes between them.
std::string on_one_line(std::string_view words);

}  // namespace ibwarden::verify
