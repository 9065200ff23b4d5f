#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/policy.hpp"

namespace ibwarden::host {

struct EmittedFile {
  std::string name;
  std::string text;
};

struct Emitted {
  EmittedFile script;
  EmittedFile unit;
  EmittedFile comware;
  EmittedFile cumulus;
  Report report;  // what the switches must be set to
};

// The script sets the named devices, or every RoCE device if there are none.
// Throws Error if the policy has no `roce:` section.
Emitted emit(const qos::Policy& policy, const std::vector<std::string>& devices);

}  // namespace ibwarden::host
