#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "ibwarden/report/html.hpp"

namespace ibwarden::report {

// A fabric together with what it lacks: the cables that it has had or that findings name, and the
// nodes at their ends. The nodes that are there keep their ids.
class DrawnFabric {
 public:
  DrawnFabric(const Fabric& seen, std::span<const KnownCable> known,
              std::span<const Finding* const> findings);

  const Fabric& fabric() const { return fabric_; }
  bool is_gone(NodeId node) const { return number(node) >= nodes_seen_; }
  // Both ends of each missing cable, and when it was last seen, if that is known.
  const std::map<PortRef, std::string>& missing() const { return missing_; }

  // By GUID. The name decides where that is repeated, or where a plan or a dump gives none.
  std::optional<NodeId> find(Guid guid, const std::string& name) const;

 private:
  void index(NodeId id);
  void add_if_missing(const KnownCable& cable);
  bool is_free(const KnownCable::End& end) const;
  PortRef add_end(const KnownCable::End& end);
  void add_cables_named_by(std::span<const Finding* const> findings);

  Fabric fabric_;
  std::size_t nodes_seen_;
  std::size_t ports_ = 0;
  std::unordered_map<std::string, std::map<Guid, NodeId>> by_name_;
  std::map<PortRef, std::string> missing_;
};

}  // namespace ibwarden::report
