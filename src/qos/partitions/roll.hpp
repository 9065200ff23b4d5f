#pragma once

#include "ibwarden/fabric/select.hpp"
#include "ibwarden/qos/members.hpp"

namespace ibwarden::qos {

// Gives "gpu07" for "GPU07.site mlx5_3" or "gpu07:mlx5_3", so that all names that could mean the
// same host have the same key.
std::string host_key(std::string_view name);

// What an emitted partitions.conf says of a member, after its GUID: "gpu07 mlx5_3 port 1".
std::string comment_on(const Binding& binding);
// Reads the bindings back from those comments. This recovers them when a policy was copied or
// renamed without its bindings file.
Bindings bindings_in(std::string_view emitted_partitions, const Fabric* fabric);

// The bindings, brought up to date with a fabric.
struct Roll {
  std::vector<Binding> bound;
  std::vector<Binding> doubtful;  // new hosts with two ports of one name, which are not stored
  std::vector<Claimant> claimants;
  std::vector<std::string> news;
  std::vector<Guid> unknown_guids;  // given to --accept, but no named adapter has them
};

Roll call_roll(const Bindings& bindings, const Fabric* fabric, const std::vector<Guid>& accepted);

// Gives a user's words the meaning that they have everywhere else, but among bound names.
class BoundNames {
 public:
  explicit BoundNames(std::vector<Binding> ports);
  BoundNames(const BoundNames&) = delete;

  std::vector<const Binding*> find(std::string_view word) const;

 private:
  std::vector<Binding> ports_;
  Fabric as_nodes_;  // one for each port
  Resolver resolver_;
};

}  // namespace ibwarden::qos
