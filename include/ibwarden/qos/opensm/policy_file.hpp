#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/qos/opensm/partitions.hpp"

// qos-policy.conf.
namespace ibwarden::qos::opensm {

struct Range {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  auto operator<=>(const Range&) const = default;
};

// In order, with no two that overlap or touch. In a rule, an empty list is no condition.
using Ranges = std::vector<Range>;

Ranges merged(Ranges ranges);
bool contains(const Ranges& ranges, std::uint64_t value);

// "DESCRIPTION/P1".
struct PortName {
  std::string node;
  std::uint32_t port = 0;
  FilePlace where;
};

// The union of all that it lists.
struct PortGroup {
  std::string name;
  Ranges guids;
  std::vector<PortName> port_names;
  Ranges pkeys;
  std::vector<std::string> partitions;
  std::vector<NodeType> node_types;
  bool manager = false;  // node-type: SELF
  FilePlace where;
};

struct Level {
  std::string name;                       // empty in a qos-ulps rule
  std::uint8_t sl = 0;                    // not range-checked by OpenSM: see effective_sl()
  Ranges pkeys;                           // a path must use one of them
  std::optional<std::uint8_t> mtu_limit;  // codes, as written
  std::optional<std::uint8_t> rate_limit;
  std::optional<std::uint8_t> packet_life;
  FilePlace where;

  // Nothing if the SA refuses every path of this level.
  std::optional<ServiceLevel> effective_sl() const;
};

// A query must carry, and meet, every condition that the rule has.
struct MatchRule {
  std::string ulp;  // "any", "sdp", "rds", "iser", "srp" or "ipoib"; empty in qos-match-rules
  std::string use;
  std::vector<std::size_t> sources;  // indices of PolicyFile::groups; any one of them will do
  std::vector<std::size_t> destinations;
  Ranges service_ids;
  Ranges pkeys;  // without the membership bit
  Ranges qos_classes;
  Level level;
  FilePlace where;
};

struct PolicyFile {
  std::vector<PortGroup> groups;
  std::vector<Level> levels;     // of the qos-levels section
  std::vector<MatchRule> rules;  // in the order in which they are tried: qos-ulps come last
  Level default_level;
  // Why OpenSM discards the whole file and runs on without it. The members above are then empty.
  // Some reasons depend on the fabric: see PathModel::rejection().
  std::optional<Problem> rejection;
  Surprises surprises;
};

// Never throws.
PolicyFile parse_policy_file(const std::string& file, std::string_view bytes,
                             const Partitions& partitions);

}  // namespace ibwarden::qos::opensm
