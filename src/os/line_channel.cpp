#include "ibwarden/os/line_channel.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <span>

namespace ibwarden::os {
namespace {

bool poll_for(std::span<pollfd> watched, std::chrono::nanoseconds timeout) {
  const auto nanoseconds = std::max<std::int64_t>(timeout.count(), 0);
  const timespec limit = {nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  return ppoll(watched.data(), watched.size(), &limit, nullptr) > 0;
}

}  // namespace

bool LineChannel::send(std::string_view line, Clock::time_point deadline) const {
  const std::string whole = std::string(line) + "\n";
  for (std::string_view rest = whole; !rest.empty();) {
    std::array<pollfd, 1> room = {{{output_, POLLOUT, 0}}};
    if (!poll_for(room, deadline - Clock::now())) {
      if (Clock::now() >= deadline) return false;
      continue;
    }
    // A pipe that has room at all takes this much without blocking.
    const ssize_t written =
        write(output_, rest.data(), std::min<std::size_t>(rest.size(), PIPE_BUF));
    if (written < 0 && errno != EINTR && errno != EAGAIN) return false;
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

std::size_t LineChannel::offer(std::string_view bytes) const {
  std::size_t taken = 0;
  std::array<pollfd, 1> room = {{{output_, POLLOUT, 0}}};
  while (taken < bytes.size() && poll_for(room, {})) {
    const std::string_view piece = bytes.substr(taken, PIPE_BUF);
    const ssize_t written = write(output_, piece.data(), piece.size());
    if (written < 0) return errno == EINTR || errno == EAGAIN ? taken : bytes.size();
    taken += static_cast<std::size_t>(written);
  }
  return taken;
}

std::optional<std::string> LineChannel::receive() {
  while (!overflowed_) {
    const std::size_t end = pending_.find('\n', searched_);
    searched_ = std::min(end, pending_.size());
    if (searched_ > longest_line_) {
      overflowed_ = true;
    } else if (end != std::string::npos) {
      std::string line = pending_.substr(0, end);
      pending_.erase(0, end + 1);
      searched_ = 0;
      if (line.ends_with('\r')) line.pop_back();
      return line;
    } else if (!read_more()) {
      break;
    }
  }
  return std::nullopt;
}

bool LineChannel::read_more() {
  std::array<pollfd, 1> ready = {{{input_, POLLIN, 0}}};
  if (closed_ || !poll_for(ready, {})) return false;
  std::array<char, 16384> bytes;
  const ssize_t count = read(input_, bytes.data(), bytes.size());
  if (count <= 0) {
    closed_ = count == 0 || (errno != EINTR && errno != EAGAIN);
    return false;
  }
  pending_.append(bytes.data(), static_cast<std::size_t>(count));
  last_heard_ = Clock::now();
  return true;
}

bool wait_for_input(const std::vector<int>& descriptors, std::chrono::nanoseconds timeout) {
  std::vector<pollfd> watched;
  watched.reserve(descriptors.size());
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  return poll_for(watched, timeout);
}

}  // namespace ibwarden::os
