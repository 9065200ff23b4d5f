#pragma once

#include <vector>

#include "speeds.hpp"

// What the experiments in a record say of each port, and which ports are to blame for failures.
namespace ibwarden::fleet {

struct PortProof {
  const Run* last = nullptr;  // `last` and `pass` are among the port's own tests
  const Run* pass = nullptr;
  const Run* failure = nullptr;  // a test, its own or not, whose failure is blamed on it alone
  unsigned tests = 0;
  bool is_suspect = false;     // it is one of several that may be to blame
  bool is_blocked = false;     // another port's fault explains why its last test did not pass
  bool is_in_the_way = false;  // its fault explains why a test did not pass
  bool may_drop = false;       // it was on the route of a lost class, and never carried all classes
};

struct Suspicion {
  Ports ports;  // which cannot be told apart
  const Run* failure = nullptr;
};

struct Proofs {
  std::vector<PortProof> ports;
  std::vector<Suspicion> suspicions;
};

// The result points into the record.
Proofs proofs_in(const Record& record, const Speeds& speeds);

}  // namespace ibwarden::fleet
