#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace ibwarden::packets {

// Picoseconds. The inner loop works on plain numbers.
using Tick = std::int64_t;
inline constexpr Tick kNever = std::numeric_limits<Tick>::max();

// When each port sends next, as a tournament tree. A node holds a time and a port in one number, so
// that the earlier of two takes no branch. Of two ports with one time, the first added wins.
class Agenda {
 public:
  // The new port has nothing to send.
  void add_port() {
    if (ports_++ < leaves_) return;
    const Agenda before = *this;
    leaves_ *= 2;
    ++port_bits_;
    tree_.assign(2 * leaves_, kIdle);
    for (std::uint32_t port = 0; port < before.leaves_; ++port) {
      set(port, before.time_in(before.tree_[before.leaves_ + port]));
    }
  }

  void set(std::uint32_t port, Tick time) {
    std::uint64_t key =
        time == kNever ? kIdle : static_cast<std::uint64_t>(time) << port_bits_ | port;
    std::size_t node = leaves_ + port;
    for (; node > 1; node /= 2) {
      tree_[node] = key;
      key = std::min(key, tree_[node ^ 1]);
    }
    tree_[1] = key;
  }

  Tick first_time() const { return time_in(tree_[1]); }
  std::uint32_t first_port() const { return static_cast<std::uint32_t>(tree_[1] & (leaves_ - 1)); }
  // Times must stay below this limit. It is hours with a thousand ports, and 4 s with the most
  // ports that a fabric can have.
  Tick horizon() const { return kNever >> port_bits_; }

 private:
  static constexpr std::uint64_t kIdle = std::numeric_limits<std::uint64_t>::max();

  Tick time_in(std::uint64_t key) const {
    return key == kIdle ? kNever : static_cast<Tick>(key >> port_bits_);
  }

  std::size_t ports_ = 0;
  std::size_t leaves_ = 2;
  unsigned port_bits_ = 1;
  std::vector<std::uint64_t> tree_ = std::vector<std::uint64_t>(4, kIdle);
};

}  // namespace ibwarden::packets
