#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/verify/experiment.hpp"

namespace ibwarden::verify {

// The agents of a run, on their hosts. What one of them reports as an error is thrown as Error,
// and so is a failure to start. One that dies or falls silent later is a traffic::Fault.
class Crew {
 public:
  Crew(const Experiment& experiment, const std::vector<HostAddress>& hosts, Log log);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // One request to each agent, or null for none, and their answers.
  std::vector<text::Json> ask(const std::vector<text::Json>& requests);

  struct Clock {
    std::chrono::nanoseconds offset;      // add it to our time to get the agent's
    std::chrono::nanoseconds round_trip;  // the offset is right to within half of this
  };

  Clock read_clock(std::size_t agent);

 private:
  struct Member {
    Member(const Experiment& experiment, const HostAddress& host);

    std::string name;
    os::RemoteProcess process;
    os::LineChannel channel;
    bool started = false;
    bool awaited = true;
    os::Clock::time_point last_sign = os::Clock::now();
    std::string noise;
    text::Json answer;
  };

  std::vector<text::Json> collect();
  void hear(Member& member);
  void take_line(Member& member, const std::string& line);
  [[noreturn]] void lose(Member& member, const std::string& what) const;

  const Experiment& experiment_;
  Log log_;
  std::list<Member> members_;
  os::Clock::time_point next_heartbeat_;
};

}  // namespace ibwarden::verify
