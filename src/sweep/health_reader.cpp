#include <algorithm>

#include "by_model.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/mad/mellanox.hpp"
#include "ibwarden/mad/registers.hpp"
#include "ibwarden/sweep/health_rota.hpp"
#include "ibwarden/text/strings.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {
namespace {

using mad::RegisterPage;

// The link to an aggregation node is inside the switch's chip.
bool has_physical_link(const Fabric& fabric, PortRef port) {
  const auto peer = fabric.port(port).peer;
  return peer && !fabric.node(port.node).is_aggregation_node() &&
         !fabric.node(peer->node).is_aggregation_node();
}

// Only a node whose counters were read is known to answer to a LID of its own. A switch's port
// that is down still knows why it dropped.
std::vector<PortRef> ports_with_registers(const Snapshot& snapshot) {
  const Fabric& fabric = snapshot.fabric;
  std::vector<PortRef> ports;
  std::set<NodeId> switches;
  for (const auto& [port, counters] : snapshot.counters.value()) {
    const Node& node = fabric.node(port.node);
    if (!mad::offers_vendor_class(node, port.port) || is_further_plane(fabric, port)) continue;
    if (has_physical_link(fabric, port)) ports.push_back(port);
    if (node.is_switch()) switches.insert(port.node);
  }
  for (const NodeId id : switches) {
    for (const PortRef port : fabric.ports_of(id)) {
      const bool is_down = fabric.port(port).state == PortState::down;
      if (is_down && port.port != kManagementPort) ports.push_back(port);
    }
  }
  return ports;
}

std::uint64_t milliseconds_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::floor<std::chrono::milliseconds>(now).count();
}

void query_register(Survey& survey, PortRef port, RegisterPage page,
                    std::function<void()> then = {}) {
  const auto make = [&survey, port, page](std::size_t) {
    mad::Request request =
        mad::register_query(page, survey.fabric().node(port.node).type, port.port);
    request.may_be_ignored = true;
    return request;
  };
  const auto handle = [&survey, port, page, then = std::move(then)](std::size_t,
                                                                    const mad::Reply& reply) {
    if (!reply) return;
    LinkHealth& health = survey.snapshot.link_health[port];
    mad::decode_register(page, reply.data, health);
    if (health == LinkHealth()) {
      survey.snapshot.link_health.erase(port);
    } else if (health.read_at_ms == 0) {
      health.read_at_ms = milliseconds_now();
    }
    if (then) then();
  };
  survey.ask(port, {1, make, handle});
}

// A device refuses a register in several ways, so only an answer shows that its model has them.
void query_port(Survey& survey, PortRef port, ModelTally& tally) {
  if (!survey.fabric().port(port).peer) {
    return query_register(survey, port, RegisterPage::last_drop,
                          [&tally] { tally.understood = true; });
  }
  query_register(survey, port, RegisterPage::bit_errors, [&survey, port, &tally] {
    tally.understood = true;
    for (const RegisterPage page :
         {RegisterPage::operation, RegisterPage::module, RegisterPage::last_drop}) {
      query_register(survey, port, page);
    }
  });
}

void list_unread_health(Survey& survey, const std::vector<PortRef>& offered,
                        const HealthRota* rota) {
  const Snapshot& snapshot = survey.snapshot;
  const Fabric& fabric = snapshot.fabric;
  const auto is_unread = [&](PortRef port) {
    const LinkHealth* health = link_health_at(snapshot, port);
    return has_physical_link(fabric, port) && (health == nullptr || !health->has_rates());
  };
  std::size_t unread = 0;
  for (const NodeId id : fabric.ids())
    unread += std::ranges::count_if(fabric.ports_of(id), is_unread);
  const std::size_t waiting = std::ranges::count_if(offered, [&](PortRef port) {
    return rota != nullptr && !rota->has_asked(fabric, port) && is_unread(port);
  });
  const auto list = [&](std::size_t ports, std::string why) {
    if (ports == 0) return;
    survey.add_not_checked(
        fmt::format("{} at {}", unread::link_health, text::counted(ports, "port")), std::move(why));
  };
  list(unread - waiting,
       "their devices lack NVIDIA's registers, require a key to read them, or did not answer");
  list(waiting, "link health is read a few ports at a time, and their turn has not come yet");
}

}  // namespace

void read_link_health(Survey& survey, const HealthRequest& request) {
  if (survey.snapshot.origin.simulated) {
    return survey.add_not_checked(std::string(unread::link_health),
                                  "it is never read from a simulated fabric");
  }
  const std::vector<PortRef> offered = ports_with_registers(survey.snapshot);
  std::vector<PortRef> due =
      request.rota ? request.rota->take_turn(offered, survey.snapshot) : offered;
  // Each model is first tried on ports that are up, since it may report error rates but not the
  // reasons for link drops.
  std::ranges::stable_partition(
      due, [&](PortRef port) { return survey.fabric().port(port).peer.has_value(); });
  survey.scheduler.limit_rate(request.queries_per_second);
  ask_models_that_understand(
      survey, due, [&](PortRef port, ModelTally& tally) { query_port(survey, port, tally); });
  survey.scheduler.limit_rate(0);
  if (request.rota) request.rota->remember(due, survey.snapshot);
  list_unread_health(survey, offered, request.rota.get());
}

}  // namespace ibwarden::sweep
