#pragma once

#include <vector>

#include "design.hpp"

namespace ibwarden::verify {

// Where an experiment's flows run: on hosts, through their agents, or on the packet model.
class Testbed {
 public:
  virtual ~Testbed() = default;

  // Fills in the record's senders, receiver and victim.
  virtual void open(Record& record) = 0;
  virtual Clocking clocking() const { return Clocking::real; }
  // Connects the flows, runs them, and fills in the phase's contributions.
  virtual void run(const Traffic& flows, const Record& record, Phase& phase) = 0;
};

// Throws Error if the run cannot start. What goes wrong later is in the record.
Record conduct(const Experiment& experiment, Testbed& testbed, const Log& log);

}  // namespace ibwarden::verify
