#pragma once

#include <chrono>
#include <random>

#include "builder.hpp"

namespace ibwarden::testing {

// A fat tree with a master and a standby, whose counters move as a test or a benchmark says.
class BusyFabric : public Builder {
 public:
  explicit BusyFabric(unsigned radix) : Builder(fat_tree(radix)) {
    snapshot.counters.emplace();
    for (const Link& link : snapshot.fabric.links()) {
      clear(link.a);
      clear(link.b);
    }
    snapshot.managers = {manager("node00001 mlx5_0/1", ManagerState::master, 2),
                         manager("node00002 mlx5_0/1", ManagerState::standby, 1)};
  }

  void count(std::string_view end, Counter counter, std::uint64_t more) {
    add_to(snapshot.counters->at(ref(end)), counter, more);
  }
  void clear(PortRef port) {
    for (const Counter counter : all_counters()) (*snapshot.counters)[port].set(counter, 0);
  }

  // Traffic then needs a correction for about every 200 million bits.
  void count_fec() {
    for (auto& [port, counters] : *snapshot.counters) {
      counters.set(Counter::fec_corrected_symbols, 0);
      counters.set(Counter::fec_uncorrectable_blocks, 0);
    }
  }

  // Each port sends and receives at a random rate of up to 100 Gb/s, and waits now and then.
  void carry_traffic(std::chrono::seconds time) {
    std::uniform_int_distribution<std::uint64_t> words(0, 3'125'000'000ULL * time.count());
    for (auto& [port, counters] : *snapshot.counters) {
      const std::uint64_t sent = words(random_);
      const std::uint64_t received = words(random_);
      add_to(counters, Counter::transmit_data, sent);
      add_to(counters, Counter::receive_data, received);
      add_to(counters, Counter::transmit_packets, sent / 1024);
      add_to(counters, Counter::receive_packets, received / 1024);
      add_to(counters, Counter::transmit_wait, sent / 4096);
      if (counters.get(Counter::fec_corrected_symbols)) {
        add_to(counters, Counter::fec_corrected_symbols, received / 3'000'000);
      }
    }
  }

  // What a sweep would see: the ports of a link that is down are not read.
  Snapshot seen() const {
    Snapshot seen = snapshot;
    std::erase_if(*seen.counters,
                  [&](const auto& each) { return !seen.fabric.port(each.first).peer; });
    return seen;
  }

 private:
  static void add_to(PortCounters& counters, Counter counter, std::uint64_t more) {
    counters.set(counter, counters.get(counter).value() + more);
  }
  Manager manager(std::string_view end, ManagerState state, std::uint8_t priority) {
    return {ref(end), port(end).guid, state, priority};
  }

  std::mt19937_64 random_;
};

}  // namespace ibwarden::testing
