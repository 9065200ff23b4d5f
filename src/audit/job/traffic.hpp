#pragma once

#include "job/ways.hpp"

namespace ibwarden::audit::job {

// A model of a job's traffic. Each port sends to every port of the other hosts that it talks with,
// and each such flow asks for an even share of the adapter at whichever end has the smaller one.
// So only links between switches can be asked for too much, and their flows then all lose alike.
class Traffic {
 public:
  // Why a port takes no part.
  enum class Absence : std::uint8_t { none, inactive, no_lid, shared_lid, no_switch, no_peer };

  struct Ends {
    HostSet senders;
    HostSet receivers;
  };

  // In bits a second, and in the worse direction.
  struct Bandwidth {
    double adapters = 0;
    double asked = 0;
    std::optional<double> left;  // absent if a rate or a route is not known
    bool is_cut = false;         // some of its routes are broken
  };

  // Both must outlive this.
  Traffic(const Snapshot& snapshot, const Placement& placement);

  // These two take a switch's port, and describe the traffic that leaves by it.
  Ends ends_through(PortRef output) const;
  double load_on(PortRef output) const;

  // Where routes end too early.
  const std::map<std::pair<Fate, PortRef>, Ends>& stops() const { return stops_; }
  // Where more of their packets may end, if adaptive routing takes every shortest way.
  const std::map<std::pair<Fate, PortRef>, Ends>& possible_stops() const { return possible_stops_; }
  Absence absence_of(std::size_t port) const { return absences_[port]; }
  const Bandwidth& bandwidth_of(std::size_t host) const { return bandwidths_[host]; }
  std::uint64_t route_count() const { return route_count_; }
  bool knows_rates() const { return knows_rates_; }
  // The ports by which the job's traffic leaves a switch for another, in order.
  std::vector<PortRef> trunk_outputs() const;

 private:
  using CrowdSet = boost::dynamic_bitset<>;

  // A group of one leaf's ports that send the same traffic. Thousands of hosts form only a few
  // groups.
  struct Crowd {
    routes::SwitchIndex leaf = 0;
    Sides sides;
    double share = 0;  // of a port's rate, for each of its peers
    std::vector<std::size_t> ports;
  };

  struct Use {
    double load = 0;
    CrowdSet senders;
    std::vector<std::uint32_t> ways;
  };

  using UseByStop = std::map<std::pair<Fate, PortRef>, Use>;

  struct Flow {
    double asked = 0;
    double carried = 0;
  };

  void place_ports();
  void form_crowds();
  // Calls `visit` with each receiver, each crowd that sends to it, its senders, and what each asks.
  template <typename Visit>
  void for_each_flow(const Way& way, Visit visit) const;
  void follow_ways();
  void add_load(const Way& way, UseByStop& stopped, UseByStop& may_stop);
  void pass_senders_round(const Way& way, std::vector<Use>& arriving) const;
  void share_out();
  void sum_by_host(const std::vector<Flow>& sent, const std::vector<Flow>& received);
  double rate_at(PortRef port) const;
  Ends ends_of(const Use& use) const;

  const Placement& placement_;
  routes::Network network_;
  std::map<NodeId, routes::SwitchIndex> switch_of_;
  std::vector<routes::SwitchIndex> leaf_of_;  // by port, as are the next two
  std::vector<Absence> absences_;
  std::vector<std::size_t> crowd_of_;
  std::vector<Crowd> crowds_;
  std::vector<std::vector<std::size_t>> receivers_;  // by way
  std::vector<Use> uses_;                            // by channel
  std::map<std::pair<Fate, PortRef>, Ends> stops_;
  std::map<std::pair<Fate, PortRef>, Ends> possible_stops_;
  std::vector<Bandwidth> bandwidths_;
  std::uint64_t route_count_ = 0;
  bool knows_rates_ = true;
};

}  // namespace ibwarden::audit::job
