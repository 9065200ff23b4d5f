#include "ibwarden/os/kept_signals.hpp"

namespace ibwarden::os {

SignalsKeptCaught::SignalsKeptCaught() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    before_.emplace_back(signal, action);
    action.sa_flags &= ~static_cast<int>(SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
}

SignalsKeptCaught::~SignalsKeptCaught() {
  for (const auto& [signal, action] : before_) sigaction(signal, &action, nullptr);
}

}  // namespace ibwarden::os
