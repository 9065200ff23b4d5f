#pragma once

#include <vector>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/os/input.hpp"

namespace ibwarden::formats {

// The port that a dump names for each LID. It shows whether the topology is of the same moment.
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
