#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/opensm/config.hpp"

// Compares what ports hold, and what the SA answers, with what OpenSM's files should have made.
namespace ibwarden::qos {
struct Emitted;
struct FoundMembers;
struct Policy;
}  // namespace ibwarden::qos

namespace ibwarden::qos::drift {

struct NamedClass {
  std::string name;
  ServiceLevel sl{};
  std::vector<std::string> programs;  // those that never ask the SA
  bool pinned = false;
  bool has_priority_turns = false;  // high priority, which the low table gives it
};

// What the fabric should be doing.
struct Intent {
  opensm::Config config;
  std::vector<NamedClass> classes;
  // A site's files name only the SLs that the SA hands out, so what share each gets is not known.
  bool knows_all_classes = false;
  // With `high_table: false`, classes are allowed to share a lane on links to aggregation nodes.
  bool excuses_aggregation_links = false;
  // The tables were compiled from the shares of a policy, which has no raw tables.
  bool has_compiled_tables = false;
  // False for a policy alone, which does not know the settings that it does not state. Ports must
  // then only agree with each other on those.
  bool knows_site = true;
  bool knows_partitions = true;                 // false for a policy alone that has none
  std::shared_ptr<const FoundMembers> members;  // of the policy's own partitions
  bool trusts_names = false;                    // some members are hosts that are not bound yet
  // The files that the master runs on, where they can be read. An edit of its partitions.conf may
  // be waiting for the next heavy sweep.
  std::optional<opensm::Config> masters_files;
  // From a line of a file that was only made in memory, to the line that the user wrote.
  std::function<FilePlace(const FilePlace&)> origin = [](const FilePlace& place) { return place; };
};

Intent intent_of(opensm::Config config);
// An intent with no match rules, whose partitions come from the snapshot's P_Key tables. It is only
// for choosing queries.
Intent intent_of(const Snapshot& snapshot);
// For a policy that was merged into a site's files.
Intent intent_of(const Policy& policy, const Emitted& emitted);
// A policy may have been compiled with or without knowledge of the fabric. This compiles it both
// ways, and takes the result that more ports match.
Intent intent_of(const Policy& policy, const std::optional<opensm::Files>& base,
                 const Snapshot& snapshot);

enum class Breadth : std::uint8_t {
  rules,  // each rule that can be reached, the default and each partition
  usual,  // and every host, group member and known service, and more in a small fabric
  full,   // and every RDMA-CM port and QoS class
};

// In order, with no repeats.
std::vector<PathQuery> path_queries(const Intent& written, const Snapshot& snapshot,
                                    Breadth breadth = Breadth::usual);

// One way in which ports, or the SA's answers, differ from the files.
struct Difference {
  enum class Kind : std::uint8_t { sl_to_vl, arbitration, port_setting, path, partition };

  Kind kind{};
  std::vector<PortRef> ports;      // of a path, the source of each query
  bool never_loaded = false;       // no port of this kind holds the right table, so it was not lost
  std::vector<PathQuery> queries;  // that got the wrong answer
};

struct TableCoverage {
  std::size_t ports_read = 0;
  std::size_t ports_unread = 0;
  std::size_t pairs = 0;  // of an input and an output port, each with an SL-to-VL table
  std::size_t pairs_read = 0;
};

struct PathCoverage {
  std::size_t answers = 0;
  std::size_t match_rules = 0;
  std::size_t match_rules_reached = 0;
  std::size_t hosts = 0;          // ports of adapters that are active
  std::size_t hosts_reached = 0;  // that had a path as a source, and one as a destination
};

struct Result {
  std::vector<Difference> differences;
  std::set<std::string> classes_hurt;
  std::optional<TableCoverage> tables;  // this and `paths` are absent if not compared
  std::optional<PathCoverage> paths;
  // The findings for all of the above, with the faults of the files themselves and what was not
  // checked.
  Report report;
};

// compare() and check() throw Error if the snapshot holds no QoS tables.
Result compare(const Intent& written, const Snapshot& snapshot);
inline Report check(const Intent& intent, const Snapshot& snapshot) {
  return compare(intent, snapshot).report;
}

// For a saved snapshot. Makes a result with no difference incomplete if the snapshot lacks answers
// that a live check of this breadth would have asked the SA for.
void require_saved_answers(const Intent& written, const Snapshot& snapshot, Breadth breadth,
                           Result& result);

// Whether it is the finding of a Difference, or of switches whose adaptive routing differs.
bool is_drift(const Finding& finding);

}  // namespace ibwarden::qos::drift
