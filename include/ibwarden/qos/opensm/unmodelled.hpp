#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/qos/opensm/options.hpp"

namespace ibwarden::qos::opensm {

// A key of opensm.conf that is in force and bears on QoS, and whose effect is not modelled.
struct UnmodelledKey {
  std::string key;
  FilePlace where;
  std::string_view effect;  // such as "it turns congestion control on or off"
  // Ports may then hold other tables than the model gives. The other keys act beside the tables.
  bool changes_tables = false;
};

// In the order of their lines. A key whose value turns its feature off is not among them.
std::vector<UnmodelledKey> unmodelled_keys(const Options& options);

}  // namespace ibwarden::qos::opensm
