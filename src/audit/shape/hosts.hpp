#pragma once

#include <map>
#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden::audit {

// The adapters whose descriptions start with one name.
struct NamedHost {
  struct Outlet {
    PortRef port;
    NodeId leaf{};
  };

  std::string name;
  std::string family;                     // the name without its numbers: "gpu" of "gpu07"
  std::map<std::string, Outlet> outlets;  // by device, such as "mlx5_0" or "mlx4_0 port 2"

  std::vector<std::string> devices() const;
};

class NamedHosts {
 public:
  explicit NamedHosts(const Fabric& fabric);

  const std::vector<NamedHost>& all() const { return hosts_; }
  const std::vector<const NamedHost*>& on(NodeId leaf) const { return by_leaf_[number(leaf)]; }
  std::size_t nameless_on(NodeId leaf) const { return nameless_[number(leaf)]; }
  std::size_t factory_named() const { return factory_named_; }

  // Where the other hosts of a leaf have this device, and how many of them at each place.
  std::map<NodeId, std::size_t> neighbours_leaves(const NamedHost& host, NodeId leaf,
                                                  const std::string& device) const;

 private:
  std::vector<NamedHost> hosts_;
  std::vector<std::vector<const NamedHost*>> by_leaf_;
  std::vector<std::size_t> nameless_;
  std::size_t factory_named_ = 0;
};

}  // namespace ibwarden::audit
