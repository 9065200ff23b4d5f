#pragma once

#include <map>
#include <set>
#include <string_view>

#include "ibwarden/sweep/sweep.hpp"

namespace ibwarden::sweep {

// One pass over a subnet: the snapshot so far, and the way to each node in it.
// A port here is an addressed one: a switch's port 0, or a port of an adapter or router.
class Survey {
 public:
  using OnAnswer = std::function<void(mad::Data)>;

  Survey(mad::Transport& transport, const SweepRequest& wanted);

  Fabric& fabric() { return snapshot.fabric; }
  PortRef addressed(PortRef port) const;

  NodeId add_node(Node node);
  // `via` is the port that the route last left by.
  void add_route(PortRef port, const mad::DirectedRoute& route, std::optional<PortRef> via);
  bool has_route(PortRef port) const { return ways_.contains(addressed(port)); }
  const mad::DirectedRoute& route_to(PortRef port) const { return ways_.at(addressed(port)).route; }
  // The ports that the route to `port` leaves by.
  std::vector<PortRef> hops_to(PortRef port) const;

  // Sends each request to the port's node, by directed route or by LID as its class requires.
  void ask(PortRef port, mad::Scheduler::Batch batch);
  // The same for one request, with a gap named `what` if it goes unanswered.
  void ask(PortRef port, std::string_view what, mad::Request asked, OnAnswer on_answer);
  // NodeInfo of whatever is cabled to the port. False if that is too far for a directed route.
  bool probe(PortRef port, mad::Scheduler::Handler handler);

  // True if the reply is an answer. Otherwise records a gap.
  bool accept(const mad::Reply& reply, PortRef port, std::string_view what);
  void add_gap(std::optional<PortRef> port, std::string_view what, std::string why);
  void add_not_checked(std::string what, std::string why);

  const SweepRequest& request;
  const bool local_is_limited_member;  // of the default partition
  mad::Scheduler scheduler;
  Snapshot snapshot;
  std::set<PortRef> silent_ports;  // a request to or through these was lost
  std::set<PortRef> with_rs_fec_counters;

 private:
  struct Way {
    mad::DirectedRoute route;
    std::optional<PortRef> via;
  };

  std::uint64_t key_of(PortRef port) const;

  std::vector<mad::Scheduler::QueueId> queues_;
  std::map<PortRef, Way> ways_;
};

}  // namespace ibwarden::sweep
