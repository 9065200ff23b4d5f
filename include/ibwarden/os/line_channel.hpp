#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/os/clock.hpp"

namespace ibwarden::os {

// Sends and receives lines of text. The peer may die, stall or send garbage. The caller still owns
// the descriptors.
class LineChannel {
 public:
  LineChannel(int input, int output, std::size_t longest_line)
      : input_(input), output_(output), longest_line_(longest_line) {}

  // False if the peer has gone, or has not taken the line by the deadline.
  bool send(std::string_view line, Clock::time_point deadline) const;

  // Writes as many of the bytes as the peer takes at once, and says how many. It never waits.
  // A peer that has gone takes them all.
  std::size_t offer(std::string_view bytes) const;

  // The next whole line that has arrived, without its LF or CRLF. It never waits.
  std::optional<std::string> receive();

  // No more lines will come: the peer closed its end, or else sent a line that was too long.
  bool ended() const { return closed_ || overflowed_; }
  bool overflowed() const { return overflowed_; }
  // What arrived after the last line end.
  std::string_view unfinished() const { return pending_; }
  Clock::time_point last_heard() const { return last_heard_; }
  int input() const { return input_; }

 private:
  bool read_more();

  int input_;
  int output_;
  std::size_t longest_line_;
  std::string pending_;
  std::size_t searched_ = 0;
  bool closed_ = false;
  bool overflowed_ = false;
  Clock::time_point last_heard_ = Clock::now();
};

// Returns when one of the descriptors has input or is closed, a signal comes, or time is up.
// Negative descriptors are ignored. True in the first case.
bool wait_for_input(const std::vector<int>& descriptors, std::chrono::nanoseconds timeout);

}  // namespace ibwarden::os
