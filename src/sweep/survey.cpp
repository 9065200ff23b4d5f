#include "survey.hpp"

#include <algorithm>

#include "ibwarden/fabric/addressed.hpp"
#include "ibwarden/mad/attributes.hpp"

namespace ibwarden::sweep {

Survey::Survey(mad::Transport& transport, const SweepRequest& wanted)
    : request(wanted),
      local_is_limited_member(transport.local_port().limited_member),
      scheduler(transport, wanted.pacing) {
  const mad::LocalPort& local = transport.local_port();
  snapshot.origin = {.source = Origin::kSweep,
                     .name = fmt::format("{} port {}", local.device, local.number),
                     .taken_at = os::timestamp(),
                     .simulated = local.simulated,
                     .twin = local.twin};
  if (local.planes > 1) {
    add_not_checked(
        "the other planes",
        fmt::format(
            "the adapter has {} planes, and a scan sees only one; choose another with -C {} -P N",
            local.planes, local.device));
  }
}

PortRef Survey::addressed(PortRef port) const { return addressed_port_of(snapshot.fabric, port); }

NodeId Survey::add_node(Node node) {
  queues_.push_back(scheduler.add_queue());
  return fabric().add(std::move(node));
}

void Survey::add_route(PortRef port, const mad::DirectedRoute& route, std::optional<PortRef> via) {
  ways_.emplace(addressed(port), Way{route, via});
}

std::vector<PortRef> Survey::hops_to(PortRef port) const {
  std::vector<PortRef> hops;
  while (const auto via = ways_.at(addressed(port)).via) hops.push_back(port = *via);
  return hops;
}

std::uint64_t Survey::key_of(PortRef port) const {
  return request.keys.of(snapshot.fabric.port(addressed(port)).guid);
}

void Survey::ask(PortRef port, mad::Scheduler::Batch batch) {
  batch.make = [this, port, make = std::move(batch.make)](std::size_t index) {
    mad::Request made = make(index);
    if (made.management_class == mad::ManagementClass::directed_route) {
      return std::move(made).by_route(route_to(port), key_of(port));
    }
    // The manager's SL is the one that is sure to reach every node.
    const auto& local = fabric().port(snapshot.origin.local_port.value()).settings;
    return std::move(made).by_lid(fabric().lid(port), local.value().sm_sl);
  };
  scheduler.submit(queues_.at(number(port.node)), std::move(batch));
}

void Survey::ask(PortRef port, std::string_view what, mad::Request asked, OnAnswer on_answer) {
  ask(port,
      {1, [asked = std::move(asked)](std::size_t) { return asked; },
       [this, port, what, on_answer = std::move(on_answer)](std::size_t, const mad::Reply& reply) {
         if (accept(reply, port, what)) on_answer(reply.data);
       }});
}

bool Survey::probe(PortRef port, mad::Scheduler::Handler handler) {
  const auto route = route_to(port).then(port.port);
  if (!route) return false;
  const std::uint64_t key = request.keys.beyond(fabric().port(addressed(port)).guid, port.port);
  scheduler.submit_probe(mad::node_info().by_route(*route, key), std::move(handler));
  return true;
}

bool Survey::accept(const mad::Reply& reply, PortRef port, std::string_view what) {
  if (reply) return true;
  if (reply.outcome == mad::Reply::Outcome::silent) silent_ports.insert(port);
  add_gap(port, what, reply.failure());
  return false;
}

void Survey::add_gap(std::optional<PortRef> port, std::string_view what, std::string why) {
  snapshot.gaps.push_back({std::string(what), std::move(why), port});
}

void Survey::add_not_checked(std::string what, std::string why) {
  NotChecked entry{std::move(what), std::move(why)};
  if (std::ranges::find(snapshot.not_checked, entry) == snapshot.not_checked.end()) {
    snapshot.not_checked.push_back(std::move(entry));
  }
}

}  // namespace ibwarden::sweep
