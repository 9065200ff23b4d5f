#pragma once

#include <unordered_map>
#include <vector>

#include "database.hpp"
#include "ibwarden/monitor/links.hpp"

namespace ibwarden::monitor {

using PortId = std::size_t;

// Every node and port that a history has ever held. What is added is written at once.
class Catalog {
 public:
  explicit Catalog(Database& database);

  void note_nodes(const Fabric& fabric);
  // Adds the port if it is new.
  PortId id_of(PortKey key);
  std::optional<PortId> find(PortKey key) const;
  // Reads a port id from the column. Throws Error if the catalog has no such port.
  PortId id_in(const Rows& rows, int column) const;

  std::size_t size() const { return keys_.size(); }
  PortKey key(PortId id) const { return keys_.at(id); }
  PortPlace place(PortId id) const;

  LinkBook read_links();
  // Nodes with their latest names, and the links that are still followed.
  Fabric as_fabric();

 private:
  struct Entry {
    NodeType type = NodeType::adapter;
    std::string name;
    std::vector<std::optional<PortId>> ports;  // by number
  };

  PortId remember(PortKey key);

  Database& database_;
  std::unordered_map<Guid, Entry> nodes_;
  std::vector<PortKey> keys_;
};

// The fabric as it was last seen, without counters.
std::optional<Snapshot> read_latest(Database& database);
void write_latest(Database& database, const Snapshot& snapshot);

}  // namespace ibwarden::monitor
