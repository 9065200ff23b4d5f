#pragma once

#include <map>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/tenants/access.hpp"
#include "routes/network.hpp"

namespace ibwarden::audit::routes {

// Which routes between hosts the partitions leave open. Without P_Key tables, all may be.
class Tenancy {
 public:
  explicit Tenancy(const Network& network);

  // Whether a host whose route to the destination stops at this switch may talk to it.
  bool is_used(const Destination& destination, const RouteTree& tree, SwitchIndex stop) const;
  // Routes between hosts that cannot talk.
  std::uint64_t kept_apart() const;
  // Notes where the routes alone do not tell whether packets arrive.
  void add_limits(Report& report) const;

 private:
  const Network& network_;
  std::vector<tenants::Group> groups_;
  std::map<PortRef, std::size_t> group_of_;
};

}  // namespace ibwarden::audit::routes
