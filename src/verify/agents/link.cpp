#include "link.hpp"

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "protocol.hpp"

namespace ibwarden::verify {

using text::Json;

std::string on_one_line(std::string_view words) {
  std::vector<std::string> lines;
  for (const std::string_view line : text::split(words, '\n')) {
    if (!text::trim(line).empty()) lines.emplace_back(text::trim(line));
  }
  return text::join(lines, " / ");
}

void AgentLink::launch(const std::string& host) {
  try {
    process_.emplace(experiment_.launcher, host,
                     std::vector<std::string>{experiment_.program, "agent"});
  } catch (const Error& error) {
    return end_with({fmt::format("has no agent: {}", error.what()), error.problems().front()});
  }
  await_greeting(process_->output(), process_->input());
}

void AgentLink::adopt(os::Descriptor socket) {
  socket_ = std::move(socket);
  await_greeting(socket_.get(), socket_.get());
  channel_->offer("\n");
}

void AgentLink::await_greeting(int input, int output) {
  channel_.emplace(input, output, kLongestMessage);
  awaited_ = true;
  last_sign_ = os::Clock::now();
}

void AgentLink::refuse(const std::string& why, const std::string& remedy) {
  end_with({why, {{}, name_ + " " + why, remedy}});
}

// An agent that does not read the request is found to be dead or silent while its answer is
// awaited.
void AgentLink::send(const Json& request) {
  awaited_ = true;
  last_sign_ = os::Clock::now();
  const std::string line = to_string(request) + "\n";
  const std::scoped_lock lock(writing_);
  unsent_ += line;
}

bool AgentLink::flush() {
  const std::scoped_lock lock(writing_);
  if (!is_writable_) return true;
  unsent_.erase(0, channel_->offer(unsent_));
  if (unsent_.empty()) unsent_.shrink_to_fit();
  return unsent_.empty();
}

void AgentLink::send_heartbeat() {
  const std::scoped_lock lock(writing_);
  if (is_writable_ && unsent_.empty()) channel_->offer("\n");
}

std::optional<Json> AgentLink::hear() {
  constexpr unsigned kMostLinesAtOnce = 100'000;  // so that a flood does not starve the others
  for (unsigned lines = 0; channel_ && !loss_ && lines < kMostLinesAtOnce; ++lines) {
    if (const auto line = channel_->receive()) {
      if (auto answer = take_line(*line)) return answer;
      continue;
    }
    if (channel_->ended()) lose_to_closed_stream();
    break;
  }
  return std::nullopt;
}

void AgentLink::check_health() {
  if (loss_) return;
  if (process_) process_->errors();
  const auto patience = experiment_.patience * (started_ ? 1 : kLoginPatience);
  if (!awaited_ || os::Clock::now() - last_sign_ <= patience) return;
  lose(fmt::format("{} for {}", started_ ? "hung: it was silent" : "did not answer",
                   text::format_duration(patience)));
}

std::optional<Json> AgentLink::take_line(const std::string& line) try {
  constexpr std::size_t kMostNoise = 65536;
  if (!line.starts_with(kAgentMark)) {
    noise_ += line + "\n";
    if (noise_.size() > kMostNoise)
      lose("printed too much output that is not part of the agent protocol");
    return std::nullopt;
  }
  if (started_) last_sign_ = os::Clock::now();
  if (line.size() == kAgentMark.size()) return std::nullopt;
  if (!std::exchange(awaited_, false)) {
    lose("sent an answer that was not asked for");
    return std::nullopt;
  }
  std::optional<Json> answer = text::parse_json(line.substr(kAgentMark.size()), {});
  if (!started_) take_greeting(*std::exchange(answer, std::nullopt));
  noise_.clear();
  return answer;
} catch (const Error&) {
  lose(fmt::format("sent a garbled answer: '{:.60}'", line));
  return std::nullopt;
}

void AgentLink::take_greeting(const Json& greeting) {
  if (const auto problem = version_problem(greeting, experiment_.version)) {
    return refuse(problem->cause, problem->remedy);
  }
  started_ = true;
  if (const std::string banner = on_one_line(noise_); !banner.empty()) {
    log_(fmt::format(
        "{} printed '{:.80}' before its agent started; taken for a login banner, and ignored",
        name_, banner));
  }
  const std::scoped_lock lock(writing_);
  is_writable_ = true;
}

void AgentLink::lose_to_closed_stream() {
  if (channel_->overflowed()) return lose("printed a line that is too long");
  const std::string verb = started_ ? "died" : "did not start";
  hang_up();
  const auto status = process_ ? process_->finish(std::chrono::seconds(1)) : std::nullopt;
  if (!status) return lose(verb);
  const bool is_signal = *status > 128 && *status < 192;
  lose(is_signal ? fmt::format("{} (signal {})", verb, *status - 128)
                 : fmt::format("{} (exit status {})", verb, *status));
}

void AgentLink::lose(const std::string& what) {
  std::string story = what;
  const std::string errors = process_ ? on_one_line(process_->errors()) : "";
  const std::string noise =
      on_one_line(noise_ + std::string(channel_->unfinished().substr(0, 200)));
  if (!errors.empty()) story += fmt::format("; its last words: '{}'", errors);
  if (!noise.empty()) story += fmt::format("; on standard output: '{:.200}'", noise);
  const std::string cause = fmt::format("the agent on {} {}", name_, story);
  if (started_) {
    return end_with({"lost its agent, which " + story,
                     {{}, cause, "look at that host; if it is only slow, give a longer --timeout"},
                     true});
  }
  end_with({"has no agent: it " + story,
            {{},
             cause,
             fmt::format("check that {} reaches the host with no prompt, and that it has {} (or "
                         "give the path with --agent)",
                         to_string(experiment_.launcher.kind), experiment_.program)}});
}

void AgentLink::end_with(AgentLoss loss) {
  loss_ = std::move(loss);
  awaited_ = false;
  if (os::RemoteProcess* launcher = hang_up()) launcher->terminate();
  channel_.reset();
}

os::RemoteProcess* AgentLink::hang_up() {
  const std::scoped_lock lock(writing_);
  is_writable_ = false;
  socket_.close();
  if (!process_) return nullptr;
  process_->close_input();
  process_->close_output();
  return &*process_;
}

}  // namespace ibwarden::verify
