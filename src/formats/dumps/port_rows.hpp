#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "dump_builder.hpp"

// iblinkinfo and ibnetdiscover -p list ports, by the GUID of the port and not of its node.
namespace ibwarden::formats {

struct ListedPort {
  std::optional<NodeType> type;
  Guid guid{};
  Lid lid{};
  PortNumber number{};
  std::string description;
};

struct PortRow {
  ListedPort near_end;
  std::optional<ListedPort> far_end;
  LinkRate rate;
  LinkRate could_be;
  PortState state = PortState::unknown;
  PhysicalState physical_state = PhysicalState::unknown;
  std::size_t line = 0;
};

// Throws Error past the limit on ports.
void add_row(std::vector<PortRow>& rows, PortRow row);

// Every end must have its type. An adapter takes the GUID of its first port, unless `node_guids`
// holds its own.
void build_from_rows(DumpBuilder& builder, const std::vector<PortRow>& rows,
                     const std::unordered_set<Guid>& node_guids);

}  // namespace ibwarden::formats
