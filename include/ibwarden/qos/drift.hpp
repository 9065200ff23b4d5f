#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/opensm/config.hpp"

// Compares what ports hold, and what the SA answers, with what OpenSM's files should have made.
namespace ibwarden::qos {
struct Emitted;
struct Policy;
}  // namespace ibwarden::qos

namespace ibwarden::qos::drift {

struct NamedClass {
  std::string name;
  ServiceLevel sl{};
  std::vector<std::string> programs;  // those that never ask the SA
  bool pinned = false;
};

// What the fabric should be doing.
struct Intent {
  opensm::Config config;
  std::vector<NamedClass> classes;
  // A site's files name only the SLs that the SA hands out, so what share each gets is not known.
  bool knows_all_classes = false;
  // False for a policy alone, which knows neither the site's partitions nor the settings that it
  // does not state. Ports must then only agree with each other on those.
  bool knows_site = true;
  // From a line of a file that was only made in memory, to the line that the user wrote.
  std::function<FilePlace(const FilePlace&)> origin = [](const FilePlace& place) { return place; };
};

Intent intent_of(opensm::Config config);
// Of files that were merged into a site's.
Intent intent_of(const Policy& policy, const Emitted& emitted);
// A policy may have been compiled with or without knowledge of the fabric. This takes whichever
// of the two the ports are nearer to.
Intent intent_of(const Policy& policy, const std::optional<opensm::Files>& base,
                 const Snapshot& snapshot);

// The port of the manager that the local port obeys, which is the one that answers queries.
std::optional<PortRef> master_of(const Snapshot& snapshot);

// Queries that between them reach every rule that can be reached, the default and each partition.
std::vector<PathQuery> path_queries(const Intent& intent, const Snapshot& snapshot);

// Throws Error if the snapshot holds no QoS tables.
Report check(const Intent& intent, const Snapshot& snapshot);

// Whether it says that the fabric differs from the files, rather than that the files are at fault.
bool is_drift(const Finding& finding);

}  // namespace ibwarden::qos::drift
