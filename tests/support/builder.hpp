#pragma once

#include <string>
#include <string_view>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::testing {

// Builds the snapshot of a healthy 4xEDR fabric with LIDs and 8 VLs, and plants faults in it.
// A port is named "leaf001/5".
class Builder {
 public:
  Builder();

  Builder& add_switch(const std::string& name, unsigned ports);
  Builder& add_adapter(const std::string& name, unsigned ports = 1);
  Builder& add_router(const std::string& name, unsigned ports = 1);
  Builder& cable(std::string_view a, std::string_view b);
  // The link trained below what its ends enable.
  Builder& slow(std::string_view end, std::string_view rate);
  // The link runs at all that its ends enable.
  Builder& limit(std::string_view end, std::string_view rate);
  Builder& cut(std::string_view end);
  // Keeps only what a topology dump holds.
  Builder& as_dump();

  NodeId id(std::string_view name) const;
  PortRef ref(std::string_view end) const;
  Node& node(std::string_view name) { return snapshot.fabric.node(id(name)); }
  Port& port(std::string_view end) { return snapshot.fabric.port(ref(end)); }

  Snapshot snapshot;

 private:
  Builder& add(NodeType type, const std::string& name, unsigned ports);

  unsigned next_lid_ = 1;
};

// Two levels: "spine001"..., "leaf001"... with hosts on the lower half of their ports, and
// "node00001 mlx5_0".... The local port is the first host's.
Builder fat_tree(unsigned radix);

// What a sweep would find while a switch is off. Only the fabric is kept.
Snapshot without_switch(const Snapshot& whole, std::string_view name);

// The findings of one rule.
std::vector<Finding> findings_of(const Report& report, std::string_view rule);
// Each place as "leaf001/5", "leaf001" or "file:line".
std::vector<std::string> places_of(const Finding& finding);

// The message of the Error that `action` throws, or "no error".
template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace ibwarden::testing
