#include "crew.hpp"

#include <algorithm>

#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "protocol.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

std::string on_one_line(std::string_view words) {
  std::vector<std::string> lines;
  for (const std::string_view line : text::split(words, '\n')) {
    if (!text::trim(line).empty()) lines.emplace_back(text::trim(line));
  }
  return text::join(lines, " / ");
}

}  // namespace

Crew::Member::Member(const Experiment& experiment, const HostAddress& host)
    : name(to_string(host)),
      process(experiment.launcher, host.name, {experiment.program, "agent"}),
      channel(process.output(), process.input(), kLongestMessage) {}

Crew::Crew(const Experiment& experiment, const std::vector<HostAddress>& hosts, Log log)
    : experiment_(experiment), log_(std::move(log)) {
  for (const HostAddress& host : hosts) members_.emplace_back(experiment, host);
  collect();
}

Crew::~Crew() {
  const auto deadline = os::Clock::now() + std::chrono::seconds(2);
  for (Member& member : members_) member.process.close_input();
  for (Member& member : members_) member.process.finish(deadline - os::Clock::now());
}

std::vector<Json> Crew::ask(const std::vector<Json>& requests) {
  auto request = requests.begin();
  for (Member& member : members_) {
    member.awaited = !request->is_null();
    member.last_sign = os::Clock::now();
    // An agent that does not take it is found to be dead or silent while its answer is awaited.
    if (member.awaited) {
      member.channel.send(to_string(*request), member.last_sign + experiment_.patience);
    }
    ++request;
  }
  return collect();
}

Crew::Clock Crew::read_clock(std::size_t agent) {
  std::vector<Json> requests(members_.size());
  requests.at(agent) = Json::Object{{"do", "clock"}};
  Clock best = {{}, std::chrono::nanoseconds::max()};
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto asked = os::Clock::now();
    const auto theirs = time_at(ask(requests).at(agent), "now_ns");
    const auto round_trip = os::Clock::now() - asked;
    if (round_trip < best.round_trip) {
      best = {theirs - (asked + round_trip / 2).time_since_epoch(), round_trip};
    }
  }
  return best;
}

std::vector<Json> Crew::collect() {
  std::vector<int> outputs;
  outputs.reserve(members_.size());
  for (const Member& member : members_) outputs.push_back(member.channel.input());
  for (;;) {
    os::throw_if_interrupted();
    for (Member& member : members_) hear(member);
    if (const auto now = os::Clock::now(); now >= next_heartbeat_) {
      next_heartbeat_ = now + kHeartbeat;
      for (const Member& member : members_) {
        if (member.started) member.channel.send("", now);
      }
    }
    if (std::ranges::none_of(members_, &Member::awaited)) break;
    os::wait_for_input(outputs, kHeartbeat / 2);
  }
  std::vector<Json> answers;
  answers.reserve(members_.size());
  for (Member& member : members_) answers.push_back(std::move(member.answer));
  return answers;
}

void Crew::hear(Member& member) {
  member.process.errors();
  while (const auto line = member.channel.receive()) take_line(member, *line);
  if (member.channel.overflowed()) lose(member, "printed a line without end");
  if (member.channel.ended()) {
    const auto status = member.process.finish(std::chrono::seconds(1));
    const std::string verb = member.started ? "died" : "did not start";
    lose(member, !status ? verb
                 : *status > 128 && *status < 192
                     ? fmt::format("{} (signal {})", verb, *status - 128)
                     : fmt::format("{} (exit status {})", verb, *status));
  }
  // Logging in, or waiting for Slurm, takes longer than any answer.
  const auto patience = experiment_.patience * (member.started ? 1 : 3);
  if (member.awaited && os::Clock::now() - member.last_sign > patience) {
    member.process.finish({});
    lose(member, fmt::format("{} for {}", member.started ? "hung: it was silent" : "did not answer",
                             text::format_duration(patience)));
  }
}

void Crew::take_line(Member& member, const std::string& line) {
  constexpr std::size_t kMostNoise = 65536;
  if (!line.starts_with(kAgentMark)) {
    member.noise += line + "\n";
    if (member.noise.size() > kMostNoise) lose(member, "printed too much that is not an agent's");
    return;
  }
  if (member.started) member.last_sign = os::Clock::now();
  if (line.size() == kAgentMark.size()) return;
  if (!member.awaited) lose(member, "spoke out of turn");
  std::optional<Problem> problem;
  try {
    member.answer = text::parse_json(line.substr(kAgentMark.size()), {});
    if (const Json* error = member.answer.find("error")) {
      problem = {
          {}, member.name + ": " + error->as_string(), member.answer.at("remedy").as_string()};
    } else if (!member.started && member.answer.at("version").as_string() != experiment_.version) {
      problem = {{},
                 fmt::format("{} has ibwarden {:.40}, and this is version {}", member.name,
                             member.answer.at("version").as_string(), experiment_.version),
                 "install one version everywhere, or give its path with --agent"};
    }
  } catch (const Error&) {
    lose(member, fmt::format("sent a garbled answer: '{:.60}'", line));
  }
  if (problem) throw Error({*problem});
  member.awaited = false;
  if (!std::exchange(member.started, true) && !text::trim(on_one_line(member.noise)).empty()) {
    log_(
        fmt::format("{} printed '{:.80}' before its agent started; taken for a login banner, and "
                    "ignored",
                    member.name, on_one_line(member.noise)));
  }
  member.noise.clear();
}

void Crew::lose(Member& member, const std::string& what) const {
  std::string cause = fmt::format("the agent on {} {}", member.name, what);
  const std::string errors = on_one_line(member.process.errors());
  const std::string noise =
      on_one_line(member.noise + std::string(member.channel.unfinished().substr(0, 200)));
  if (!errors.empty()) cause += fmt::format("; its last words: '{}'", errors);
  if (!noise.empty()) cause += fmt::format("; on standard output: '{:.200}'", noise);
  if (member.started) {
    throw traffic::Fault(cause, "look at that host; if it is only slow, give a longer --timeout");
  }
  throw Error(cause, fmt::format("check that {} reaches the host with no prompt, and that it has "
                                 "{} (or give the path with --agent)",
                                 to_string(experiment_.launcher.kind), experiment_.program));
}

}  // namespace ibwarden::verify
