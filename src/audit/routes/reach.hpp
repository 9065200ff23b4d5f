#pragma once

#include <map>
#include <set>

#include "routes/spread.hpp"
#include "routes/tenancy.hpp"

namespace ibwarden::audit::routes {

// Counts where routes end. A route is a host's port and one LID of another host.
class Reach {
 public:
  Reach(const Network& network, const Tenancy& tenancy);

  void add(const Destination& destination, const RouteTree& tree);
  // The stops that only adaptive routing may bring hosts' packets to.
  void add_possible(Spread::Destinations destinations, const Spread& spread);
  void report_to(Report& report) const;
  bool may_lose_more() const { return !possible_.empty(); }

  std::uint64_t delivered = 0;
  std::uint64_t lost = 0;
  std::uint64_t unknown = 0;

  // What one fault costs.
  struct Loss {
    std::uint64_t routes = 0;
    std::vector<Lid> first_lids;
    std::size_t lid_count = 0;
    PortRef source;  // this and the next are the ends of an example route
    PortRef destination;

    void add(PortRef from, const Destination& to, std::uint64_t count);
  };

  // Routes between hosts, and those between a host and a switch.
  struct Losses {
    Loss hosts;
    Loss management;
  };

 private:
  void add_loss(Losses& losses, SwitchIndex at, const Destination& to, const RouteTree& tree);
  void report_drops(Report& report, Fate fate) const;
  void report_management(Report& report) const;
  void report_loops(Report& report) const;
  void report_possible(Report& report) const;
  void report_unknown(Report& report) const;

  const Network& network_;
  const Tenancy& tenancy_;
  std::set<Fate> felt_;  // the fates that hit a route between hosts that can talk
  std::map<Fate, std::map<PortRef, Losses>> drops_;  // port 0 if the switch chose no port
  std::map<std::vector<PortRef>, Losses> loops_;
  std::map<std::pair<Fate, PortRef>, Loss> possible_;
  std::map<Fate, std::map<PortRef, std::uint64_t>> lost_to_;  // routes, by destination
  std::vector<Lid> first_unread_;                             // by switch; 0 if there is none
  std::map<PortRef, std::size_t> unseen_;                     // LIDs, by the port that they leave
};

}  // namespace ibwarden::audit::routes
