#pragma once

#include <mutex>
#include <vector>

#include "ibwarden/verify/simulation.hpp"

namespace ibwarden::verify {

inline constexpr unsigned kDefaultPartition = 0x7fff;

// Runs phases on the packet model, from several threads too, and keeps what it had to assume.
class ModelStage {
 public:
  // The snapshot must outlive it.
  ModelStage(const Snapshot& snapshot, const packets::Hardware& hardware, packets::Faults faults);

  Party party_at(PortRef port);

  struct Seat {
    PortRef port;
    const Party* party;
  };
  struct Seats {
    std::vector<Seat> senders;
    Seat receiver;
    std::optional<Seat> victim;
    unsigned partition = kDefaultPartition;
  };

  struct Act {
    Seats seats;
    const Traffic& flows;
    Phase& phase;  // it gets the contributions
  };

  // Runs the acts together on one model, with the first act's timing. No adapter may be in two.
  void run(const std::vector<Act>& acts);

  void assume(const NotChecked& assumption);
  Model model() const;

 private:
  const Snapshot& snapshot_;
  packets::Hardware hardware_;
  packets::Faults faults_;
  std::mutex assuming_;
  std::vector<NotChecked> assumed_;
};

}  // namespace ibwarden::verify
