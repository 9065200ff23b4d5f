#include "schedule.hpp"

#include <algorithm>

#include "changes.hpp"
#include "untested_ways.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

void require_routes(const Field& field, Schedule& schedule) {
  const std::size_t broken = field.reach.broken_routes();
  if (broken == 0 || field.site.snapshot == nullptr) return;
  if (!field.site.snapshot->forwarding) {
    throw Error("the hosts are on several switches, and the snapshot has no routes",
                "leave out --from, or take a snapshot with 'ibwarden discover --routes --qos "
                "--partitions'; for another tool's dump, run this command inside 'ibwarden lab', "
                "where OpenSM fills in the tables");
  }
  schedule.blind_spots.push_back(
      {text::counted(broken, "route") + " from a switch to a host",
       "the forwarding tables do not lead to the host; 'ibwarden audit --routes' shows why"});
}

// For a list of hosts, these are the hosts' own cables and the ports on the routes between them.
std::vector<bool> ports_in_question(const Field& field) {
  const rounds::Map& map = field.map;
  std::vector<bool> is_asked(map.outlets().size());
  if (field.detours && !field.site.is_whole_fabric) is_asked = field.detours->ports_in_use();
  const bool takes_all = field.site.is_whole_fabric && field.order.purpose == Purpose::proof;
  for (PortId port = 0; port < is_asked.size(); ++port) {
    const auto is_inside_a_switch = [&](PortId end) {
      return field.site.snapshot->fabric.node(map.ref(end).node).is_aggregation_node();
    };
    const bool is_part_of_all =
        takes_all ? !is_inside_a_switch(port) && !is_inside_a_switch(rounds::peer_of(port))
                  : field.site.is_whole_fabric && rounds::joins_switches(map.outlets(), port);
    is_asked[port] = is_asked[port] || is_part_of_all || field.reach.is_used(port);
  }
  for (const rounds::Member& member : map.members()) {
    is_asked[member.port] = is_asked[rounds::peer_of(member.port)] = true;
  }
  return is_asked;
}

void keep_the_changed(const Field& field, std::vector<bool>& is_asked, Schedule& schedule) {
  const Snapshot& earlier = *field.order.earlier;
  const Snapshot& now = *field.site.snapshot;
  const std::vector<bool> changed = changed_ports(field.map, earlier, now, field.order.purpose);
  const auto all = std::ranges::count(is_asked, true);
  for (PortId port = 0; port < is_asked.size(); ++port) {
    if (!is_asked[port] || changed[port]) continue;
    is_asked[port] = false;
    schedule.entries[port].standing = Standing::unchanged;
  }
  const bool is_blind = field.order.purpose == Purpose::proof && (!earlier.qos || !now.qos);
  schedule.notes.push_back(
      is_blind ? fmt::format("the {} snapshot has no QoS tables, so every port may have changed",
                             earlier.qos ? "present" : "earlier")
               : fmt::format("{} of {} changed since {}; the others are not tested",
                             text::with_commas(std::ranges::count(is_asked, true)),
                             text::counted(all, "port"),
                             earlier.origin.taken_at.empty() ? "the earlier snapshot"
                                                             : earlier.origin.taken_at));
  if (const std::vector<std::string> gone = lost_cables(earlier, now); !gone.empty()) {
    schedule.not_checked.push_back(
        {fmt::format("{} of the earlier snapshot, at {}", text::counted(gone.size(), "link"),
                     some_of(gone)),
         "these links are no longer there; 'ibwarden diff' lists them all"});
  }
}

template <typename Visit>
void for_each_flow(const Rounds& planned, const Visit& visit) {
  for (const rounds::Round& round : planned) {
    for (const rounds::Trial& trial : round) {
      for (const rounds::Flow& flow : trial.flows) visit(trial, flow);
    }
  }
}

// Programs that take their own port's MTU, and ask for no path, would lose such packets.
void tell_of_small_mtus(const Field& field, Schedule& schedule) {
  std::uint32_t least = UINT32_MAX;
  const auto look = [&](const rounds::Trial& trial, const rounds::Flow& flow) {
    const std::uint32_t mtu = field.mtu_of(trial);
    const std::uint32_t own =
        std::min(field.mtu_at(flow.there.front()), field.mtu_at(flow.back.front()));
    if (mtu != 0 && mtu < own) least = std::min(least, mtu);
  };
  for_each_flow(schedule.contention, look);
  for_each_flow(schedule.transfers, look);
  if (least == UINT32_MAX) return;
  schedule.not_checked.push_back(
      {fmt::format("packets above an MTU of {} bytes on some routes", least),
       "a port on those routes has a smaller MTU than the adapters; 'ibwarden audit' names the "
       "port"});
}

}  // namespace

Schedule schedule_of(const Field& field) {
  Schedule schedule;
  require_routes(field, schedule);
  std::ranges::copy(doubts_about_untested_ways(field), std::back_inserter(schedule.blind_spots));
  std::vector<bool> is_asked = ports_in_question(field);
  std::vector<Entry>& entries = schedule.entries;
  entries.resize(is_asked.size());
  if (field.order.earlier != nullptr) keep_the_changed(field, is_asked, schedule);
  const auto is_left = [&](PortId port) {
    return entries[port].standing == Standing::beyond_reach && field.reach.is_used(port);
  };
  const auto those_left = [&] {
    Ports left;
    for (PortId port = 0; port < entries.size(); ++port) {
      if (is_left(port)) left.push_back(port);
    }
    return left;
  };
  for (PortId port = 0; port < entries.size(); ++port) {
    if (!is_asked[port]) continue;
    const bool is_off_limits =
        !field.can_steer() && rounds::joins_switches(field.map.outlets(), port);
    entries[port].standing = is_off_limits ? Standing::unsteerable : Standing::beyond_reach;
  }
  for (const rounds::Member& member : field.map.members()) {
    if (field.reach.is_used(member.port)) continue;
    for (const PortId end : {member.port, rounds::peer_of(member.port)}) {
      if (is_asked[end]) entries[end].standing = Standing::isolated;
    }
  }
  if (field.order.purpose == Purpose::proof) {
    schedule.contention = field.plan(Run::Kind::contention, requests_for(those_left()), {});
    for_each_flow(schedule.contention, [&](const rounds::Trial& trial, const rounds::Flow&) {
      if (is_left(trial.target)) schedule.to_contend.push_back(trial.target);
      entries[trial.target].standing = Standing::planned;
    });
  }
  schedule.to_measure = those_left();
  schedule.transfers = field.plan(Run::Kind::transfer, requests_for(schedule.to_measure), {});
  tell_of_small_mtus(field, schedule);
  if (field.order.purpose == Purpose::proof) return schedule;
  for_each_flow(schedule.transfers, [&](const rounds::Trial&, const rounds::Flow& flow) {
    for (const PortId port : flow.there) {
      if (is_left(port)) entries[port].standing = Standing::planned;
    }
  });
  return schedule;
}

std::vector<rounds::Request> requests_for(const Ports& ports) {
  std::vector<rounds::Request> requests;
  requests.reserve(ports.size());
  for (const PortId port : ports) requests.push_back({port});
  return requests;
}

Ports loaded_ports(const Field& field, const Schedule& schedule) {
  Ports ports;
  for (const Rounds* planned : {&schedule.contention, &schedule.transfers}) {
    for_each_flow(*planned, [&](const rounds::Trial&, const rounds::Flow& flow) {
      const Way way = field.way_of(flow);
      ports.insert(ports.end(), way.there.begin(), way.there.end());
      ports.insert(ports.end(), way.maybe_there.begin(), way.maybe_there.end());
    });
  }
  std::ranges::sort(ports);
  ports.erase(std::unique(ports.begin(), ports.end()), ports.end());
  return ports;
}

}  // namespace ibwarden::fleet
