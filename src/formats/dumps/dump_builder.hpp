#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::formats {

// Collects what a dump's lines say. Every tool lists each cable from both ends, so a cable that is
// listed once shows that the dump is not whole.
class DumpBuilder {
 public:
  explicit DumpBuilder(std::string file);

  Fabric& fabric() { return snapshot_.fabric; }
  Snapshot& snapshot() { return snapshot_; }
  Origin& origin() { return snapshot_.origin; }

  // Returns the node that the dump calls `key`, and adds the node if it is new.
  NodeId node(std::string_view key, NodeType type, Guid guid);
  // Makes the port exist.
  PortRef port(NodeId node, PortNumber which);
  void cable(PortRef near_end, PortRef far_end, std::size_t line);
  // For a file that lists each cable once.
  bool whole_cable(PortRef a, PortRef b, std::size_t line);

  // For a dump that lists only switches.
  void expect_no_adapters();

  void gap(std::size_t line, std::string what, std::string why,
           std::optional<PortRef> port = std::nullopt);
  // A file that is known to be cut short may lack any number of rows, and is not refused for that.
  void keep_first_gaps(bool only_the_first) { drops_further_gaps_ = only_the_first; }
  void damaged_line(std::size_t line);

  Snapshot finish();

 private:
  static std::uint64_t key_of(PortRef port) {
    return std::uint64_t{number(port.node)} << 8 | number(port.port);
  }

  Snapshot snapshot_;
  std::unordered_map<std::string, NodeId> nodes_;
  std::string lookup_;
  bool drops_further_gaps_ = false;
  std::unordered_map<std::uint64_t, PortRef> awaited_;  // far ends that have not been listed yet
};

}  // namespace ibwarden::formats
