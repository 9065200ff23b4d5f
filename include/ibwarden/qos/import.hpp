#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/qos/bindings.hpp"
#include "ibwarden/qos/opensm/config.hpp"

namespace ibwarden::qos {

struct Imported {
  std::string policy;  // YAML, with the notes and losses as comments
  std::vector<std::string> notes;
  // What OpenSM does now, and would not do with the files that the policy emits.
  std::vector<std::string> losses;
  std::vector<Binding> bindings;  // that its host names rest on, if it has any
};

// A policy whose raw tables are the site's as OpenSM reads them, with its rules, partitions
// and credit settings. With a fabric, members are named by their hosts, and not their GUIDs.
Imported import_policy(const opensm::Config& config, const Fabric* fabric = nullptr);

}  // namespace ibwarden::qos
