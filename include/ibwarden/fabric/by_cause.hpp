#pragma once

#include <deque>
#include <map>
#include <utility>

namespace ibwarden {

// Gathers what has one cause, so that it becomes one finding. Causes keep the order in which they
// were first seen.
template <typename Cause, typename Gathered>
class ByCause {
 public:
  Gathered& operator[](const Cause& cause) {
    const auto [known, is_new] = places_.try_emplace(cause, entries_.size());
    if (is_new) entries_.emplace_back(cause, Gathered{});
    return entries_[known->second].second;
  }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::deque<std::pair<Cause, Gathered>> entries_;
  std::map<Cause, std::size_t> places_;
};

}  // namespace ibwarden
