#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/text/json.hpp"

namespace ibwarden::text {

// One JSON object to a line, between two of our programs. A line with no JSON is a heartbeat. How
// long a peer may be silent is for the caller to judge.
class MessageChannel {
 public:
  static constexpr std::chrono::milliseconds kHeartbeat{500};

  // What each side's lines start with, to tell them from what a login script prints.
  struct Marks {
    std::string_view own;
    std::string_view peer;
  };

  struct Heard {
    enum class Kind : std::uint8_t { message, heartbeat, unmarked, garbled };

    Kind kind = Kind::garbled;
    std::string line;
    Json message;
    std::optional<Problem> problem;  // if the message is a problem_message()
  };

  explicit MessageChannel(os::LineChannel lines, Marks marks = {})
      : lines_(std::move(lines)), marks_(marks) {}

  // False if the peer has gone, or has not taken the message by the deadline.
  bool send(const Json& message, os::Clock::time_point deadline);
  // Sends a heartbeat, unless something was sent within kHeartbeat. False as for send().
  bool keep_alive(os::Clock::time_point deadline);

  // The next line that has arrived. It never waits.
  std::optional<Heard> receive();

  const os::LineChannel& lines() const { return lines_; }

 private:
  bool say(std::string_view words, os::Clock::time_point deadline);

  os::LineChannel lines_;
  Marks marks_;
  os::Clock::time_point last_said_ = os::Clock::now();
};

// {"error", "remedy"}, which tells the peer what went wrong here.
Json::Object problem_message(const Error& error);

}  // namespace ibwarden::text
