#pragma once

#include <csignal>
#include <utility>
#include <vector>

namespace ibwarden::os {

// While one of these lives, a second Ctrl-C, SIGTERM or SIGHUP is caught like the first, instead of
// ending the process. It is for work that must be undone whatever happens.
class SignalsKeptCaught {
 public:
  SignalsKeptCaught();
  SignalsKeptCaught(const SignalsKeptCaught&) = delete;
  SignalsKeptCaught& operator=(const SignalsKeptCaught&) = delete;
  ~SignalsKeptCaught();

 private:
  std::vector<std::pair<int, struct sigaction>> before_;
};

}  // namespace ibwarden::os
