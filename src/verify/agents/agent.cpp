#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <list>

#include "agent_ports.hpp"
#include "callback.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/message_channel.hpp"
#include "ibwarden/verify/experiment.hpp"
#include "protocol.hpp"
#include "record_json.hpp"

namespace ibwarden::verify {
namespace {

using text::Json;

constexpr std::chrono::seconds kFirstPatience{30};

struct CoordinatorGone : std::exception {};

// The requests of one "each", each on its own thread. No thread outlives this object.
class Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    stop();
    // A thread that is stuck in a driver cannot be joined, and must not keep the agent here.
    if (!wait_for(std::chrono::seconds(3))) std::_Exit(3);
  }

  void start(FlowEnds& ends, const Json& request) {
    if (std::ranges::count(workers_, &ends, &Worker::ends) != 0) {
      throw Error("the agent was asked to use one adapter for two jobs at once", "");
    }
    Worker& worker = workers_.emplace_back(&ends, stop_.get_token());
    worker.answer = std::async(std::launch::async, [&ends, &request, &worker]() -> Json {
      try {
        return ends.answer(request, worker.pulse);
      } catch (const Error& error) {
        return text::problem_message(error);
      }
    });
  }

  void stop() { stop_.request_stop(); }

  // True once all are done.
  bool wait_for(std::chrono::nanoseconds time) const {
    const auto end = os::Clock::now() + time;
    return std::ranges::all_of(workers_, [&](const Worker& one) { return one.is_done_by(end); });
  }

  bool is_any_stuck() const {
    const auto now = os::Clock::now();
    return std::ranges::any_of(workers_, [&](const Worker& one) {
      return now - one.pulse.last_beat() > 2 * kHeartbeat && !one.is_done_by(now);
    });
  }

  Json::Array answers() {
    Json::Array all;
    for (Worker& worker : workers_) all.push_back(worker.answer.get());
    return all;
  }

 private:
  struct Worker {
    Worker(const FlowEnds* its_ends, std::stop_token stop)
        : ends(its_ends), pulse(std::move(stop)) {}

    bool is_done_by(os::Clock::time_point time) const {
      return !answer.valid() || answer.wait_until(time) == std::future_status::ready;
    }

    const FlowEnds* ends;
    Pulse pulse;
    std::future<Json> answer;
  };

  std::stop_source stop_;
  std::list<Worker> workers_;
};

class Agent {
 public:
  Agent(int input, int output) : channel_(input, output, kLongestMessage) {}

  // If the agent is told to call back, returns the new connection on which the session continues.
  os::Descriptor serve(const std::string& version) try {
    // The empty line ends any banner that lacks its own line end.
    channel_.send("", os::Clock::now() + patience_);
    say(to_string(Json::Object{{"version", version}, {"protocol", kProtocol}}));
    for (;;) {
      const auto request = listen();
      if (!request) {
        os::wait_for_input({channel_.input()}, 2 * kHeartbeat);
      } else if (const auto said = answer(*request)) {
        say(to_string(*said));
      } else {
        return std::move(called_);
      }
    }
  } catch (const CoordinatorGone&) {
    return {};  // which is how every run ends
  }

 private:
  void say(const std::string& words) {
    last_said_ = os::Clock::now();
    if (!channel_.send(std::string(kAgentMark) + words, last_said_ + patience_)) {
      throw CoordinatorGone();
    }
  }

  void show_life() {
    if (os::Clock::now() - last_said_ >= kHeartbeat / 2) say("");
  }

  std::chrono::nanoseconds silence() const { return os::Clock::now() - channel_.last_heard(); }

  std::optional<std::string> listen() {
    os::throw_if_interrupted();
    while (auto line = channel_.receive()) {
      if (!line->empty()) return line;
    }
    if (channel_.ended() || silence() > patience_) throw CoordinatorGone();
    return std::nullopt;
  }

  // Returns nothing if the request was to call back, since the session then moves.
  std::optional<Json> answer(const std::string& line) try {
    const Json request = text::parse_json(line, {"the request"});
    const std::string& verb = request.at("do").as_string();
    if (verb == "clock") {
      return Json::Object{{"now_ns", os::Clock::now().time_since_epoch().count()}};
    }
    if (verb == "each") return do_each(request.at("requests").as_array());
    if (verb == "call" && channel_.input() == STDIN_FILENO && !has_opened_) {
      called_ = call_back(request);
      return std::nullopt;
    }
    if (verb != "open" || std::exchange(has_opened_, true)) throw unknown_request(verb);
    patience_ = time_at(request, "patience_ns");
    patience_in_work_ = time_at(request, "patience_in_work_ns");
    return ports_.open(request, [this] { show_life(); });
  } catch (const Error& error) {
    return text::problem_message(error);
  }

  Json do_each(const Json::Array& requests) {
    Workers workers;
    for (const Json& request : requests) workers.start(ports_.ends_for(request), request);
    for (auto wait = kHeartbeat / 25; !workers.wait_for(wait); wait = kHeartbeat / 2) {
      // Silence is how the coordinator learns of a driver that hangs.
      if (!workers.is_any_stuck()) show_life();
      listen();
      if (silence() > patience_in_work_) workers.stop();
    }
    return Json::Object{{"answers", workers.answers()}};
  }

  os::LineChannel channel_;
  std::chrono::nanoseconds patience_ = kFirstPatience;
  std::chrono::nanoseconds patience_in_work_ = patience_;
  os::Clock::time_point last_said_;
  bool has_opened_ = false;
  os::Descriptor called_;
  AgentPorts ports_;
};

}  // namespace

void serve_as_agent(const std::string& version) {
  const os::Descriptor socket = Agent(STDIN_FILENO, STDOUT_FILENO).serve(version);
  if (socket) Agent(socket.get(), socket.get()).serve(version);
}

}  // namespace ibwarden::verify
