#include "ibwarden/os/poller.hpp"

#include <sys/epoll.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "ibwarden/os/error.hpp"

namespace ibwarden::os {

Poller::Poller() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) throw file_error("", "wait for input", errno);
}

void Poller::watch(int descriptor, std::size_t tag) {
  epoll_event event = {.events = EPOLLIN, .data = {.u64 = tag}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) != 0) {
    throw file_error("", "wait for input", errno);
  }
}

void Poller::forget(int descriptor) { epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr); }

std::vector<std::size_t> Poller::wait(std::chrono::milliseconds timeout) {
  std::array<epoll_event, 64> events{};
  const int count =
      epoll_wait(epoll_.get(), events.data(), events.size(), static_cast<int>(timeout.count()));
  std::vector<std::size_t> tags(std::max(count, 0));
  for (std::size_t i = 0; i < tags.size(); ++i) tags[i] = events.at(i).data.u64;
  return tags;
}

std::size_t allow_open_files(std::size_t wanted) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit raised = {std::min<rlim_t>(wanted, files.rlim_max), files.rlim_max};
  const bool is_raised = raised.rlim_cur > files.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0;
  return is_raised ? raised.rlim_cur : files.rlim_cur;
}

}  // namespace ibwarden::os
