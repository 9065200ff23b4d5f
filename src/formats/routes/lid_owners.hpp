#pragma once

#include <vector>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/os/input.hpp"

namespace ibwarden::formats {

// The port that a dump names for each LID. This shows whether the LIDs changed between that dump
// and the topology's dump.
class LidOwners {
 public:
  // Throws Error if the dump has named another port for this LID.
  void note(Lid lid, Guid port, const os::TextInput& input);

  // Fills in the LIDs and LMCs that the topology lacks. Throws Error where the two disagree.
  void reconcile(Fabric& fabric) const;

 private:
  struct Owner {
    Guid port{};
    FilePlace place;
  };

  bool continues(const Port& port, unsigned lid) const;

  std::vector<Owner> owners_;
};

}  // namespace ibwarden::formats
