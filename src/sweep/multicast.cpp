#include "ibwarden/sweep/multicast.hpp"

#include <algorithm>
#include <map>

#include "ibwarden/fabric/addressed.hpp"
#include "ibwarden/mad/administration.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "ibwarden/sweep/directed_routes.hpp"
#include "ibwarden/text/strings.hpp"
#include "queries.hpp"

namespace ibwarden::sweep {
namespace {

using HostsByLid = std::map<Lid, std::set<Guid>>;

class GroupReader {
 public:
  using OnGroup = std::function<void(std::optional<mad::Group>)>;

  GroupReader(const Connection& connection, Snapshot& snapshot)
      : snapshot_(snapshot),
        fabric_(snapshot.fabric),
        routes_(snapshot, connection.request.keys),
        scheduler_(connection.transport, connection.request.pacing),
        administrator_(scheduler_.add_queue()) {
    for (const PortRef port : addressed_ports(fabric_)) {
      if (!fabric_.node(port.node).is_switch()) hosts_[fabric_.port(port).guid] = port;
    }
  }

  const std::map<Guid, PortRef>& hosts() const { return hosts_; }
  void run() { scheduler_.run(); }

  bool can_ask() {
    if (knows_a_master(fabric_.port(routes_.local()))) return true;
    add_gap({"the multicast groups", "no subnet manager has set up the local port"});
    return false;
  }

  // From the switches that have hosts.
  HostsByLid read_forwarding() {
    HostsByLid forwarded;
    std::set<NodeId> leaves;
    for (const auto& [guid, port] : hosts_) {
      const auto peer = fabric_.port(port).peer;
      if (peer && fabric_.node(peer->node).is_switch()) leaves.insert(peer->node);
    }
    for (const NodeId leaf : leaves) {
      const PortRef own{leaf, kManagementPort};
      if (!routes_.reaches(own)) continue;
      const auto queue = scheduler_.add_queue();
      scheduler_.submit(queue, routes_.to(own, mad::switch_info()),
                        [this, own, queue, &forwarded](const mad::Reply& reply) {
                          if (!reply) return add_gap({"SwitchInfo", reply.failure(), own});
                          read_table(own, queue, mad::decode_multicast_entries(reply.data),
                                     forwarded);
                        });
    }
    run();
    return forwarded;
  }

  // `on_group` gets nothing if the SA says that no record fits, and is not called without an
  // answer.
  void ask(mad::Request request, OnGroup on_group) {
    scheduler_.submit(administrator_,
                      to_administrator(fabric_.port(routes_.local()), std::move(request)),
                      [this, on_group = std::move(on_group)](const mad::Reply& reply) {
                        if (reply) return on_group(mad::decode_group(reply.data));
                        if (mad::is_no_record(reply) || mad::is_many_records(reply)) {
                          return on_group(std::nullopt);
                        }
                        add_gap({"the multicast groups", reply.failure()});
                      });
  }

  void ask_about(const mad::Mgid& mgid, Guid host, OnGroup on_group) {
    const std::uint64_t prefix = fabric_.port(hosts_.at(host)).settings.value().subnet_prefix;
    ask(mad::membership(mgid, prefix, host), std::move(on_group));
  }

  bool may_be_in_partition(Guid host, std::uint16_t p_key) const {
    if (!snapshot_.partitions) return true;
    const auto table = snapshot_.partitions->find(hosts_.at(host));
    return table == snapshot_.partitions->end() ||
           std::ranges::count(table->second, partition_of(PartitionKey{p_key}), partition_of) != 0;
  }

 private:
  void read_table(PortRef own, mad::Scheduler::QueueId queue, unsigned entries,
                  HostsByLid& forwarded) {
    const unsigned positions = fabric_.node(own.node).port_count() / mad::kPortsInMask + 1;
    const unsigned blocks = (entries + mad::kMulticastBlockSize - 1) / mad::kMulticastBlockSize;
    const auto make = [this, own, positions](std::size_t i) {
      return routes_.to(own, mad::multicast_block(i / positions, i % positions));
    };
    const auto handle = [this, own, positions, entries, &forwarded](std::size_t i,
                                                                    const mad::Reply& reply) {
      if (!reply) return add_gap({"the multicast forwarding table", reply.failure(), own});
      const auto first = static_cast<unsigned>(i / positions) * mad::kMulticastBlockSize;
      for (unsigned k = 0; k < mad::kMulticastBlockSize && first + k < entries; ++k) {
        note_hosts(own.node, i % positions, mad::decode_port_mask(reply.data, k),
                   static_cast<Lid>(mad::kFirstMulticastLid + first + k), forwarded);
      }
    };
    scheduler_.submit(queue, {std::size_t{blocks} * positions, make, handle});
  }

  void note_hosts(NodeId leaf, unsigned position, unsigned mask, Lid lid,
                  HostsByLid& forwarded) const {
    const Node& node = fabric_.node(leaf);
    for (unsigned port = position * mad::kPortsInMask; mask != 0; ++port, mask >>= 1) {
      if ((mask & 1U) == 0 || port > node.port_count() || !node.ports[port].peer) continue;
      const Guid guid = fabric_.port(*node.ports[port].peer).guid;
      if (hosts_.contains(guid)) forwarded[lid].insert(guid);
    }
  }

  void add_gap(const Gap& gap) {
    if (snapshot_.gaps.empty() || snapshot_.gaps.back() != gap) snapshot_.gaps.push_back(gap);
  }

  Snapshot& snapshot_;
  const Fabric& fabric_;
  DirectedRoutes routes_;
  mad::Scheduler scheduler_;
  mad::Scheduler::QueueId administrator_;
  std::map<Guid, PortRef> hosts_;
};

}  // namespace

std::vector<GroupMembers> read_groups(const Connection& connection, Snapshot& snapshot) {
  // A group with fewer than two members is in no switch. The manager makes the broadcast groups
  // first, so asking for LIDs in turn finds them, until a long run of them is unused.
  constexpr unsigned kUnusedRun = 32;
  GroupReader reader(connection, snapshot);
  if (!reader.can_ask()) return {};
  HostsByLid forwarded = reader.read_forwarding();
  std::map<Lid, GroupMembers> found;
  const auto ask_for = [&](Lid lid) {
    reader.ask(mad::group_with_lid(lid), [&found, lid](std::optional<mad::Group> group) {
      if (group) found[lid] = {*group};
    });
  };
  unsigned next = mad::kFirstMulticastLid;
  for (bool more = true; more && next + kUnusedRun < 0xffff;) {
    const std::size_t known = found.size();
    for (unsigned i = 0; i < kUnusedRun; ++i) ask_for(static_cast<Lid>(next++));
    reader.run();
    more = found.size() != known;
  }
  for (const auto& [lid, hosts] : forwarded) {
    if (number(lid) >= next) ask_for(lid);
  }
  reader.run();

  for (auto& [lid, each] : found) {
    std::set<Guid> candidates = forwarded[lid];
    if (mad::is_ipoib_broadcast(each.group.mgid)) {
      for (const auto& [host, port] : reader.hosts()) {
        if (reader.may_be_in_partition(host, each.group.p_key)) candidates.insert(host);
      }
    }
    for (const Guid host : candidates) {
      reader.ask_about(each.group.mgid, host,
                       [group = &each, host, in_switch = forwarded[lid].contains(host)](
                           const std::optional<mad::Group>& joined) {
                         if (joined) group->members.insert(host);
                         if (joined && in_switch) group->forwarded.insert(host);
                       });
    }
    reader.run();
  }

  const std::size_t unknown = std::ranges::count_if(forwarded, [&](const auto& entry) {
    const auto group = found.find(entry.first);
    return !entry.second.empty() && (group == found.end() || group->second.members.empty());
  });
  if (unknown != 0) {
    snapshot.not_checked.push_back(
        {text::counted(unknown, "multicast LID") + " in the switches' tables",
         "the SA lists no member for them; they are stale entries, are shared by several groups, "
         "or belong to a partition that the local port is not in"});
  }
  std::vector<GroupMembers> groups;
  for (auto& [lid, each] : found) {
    if (!each.members.empty() || mad::is_ipoib_broadcast(each.group.mgid))
      groups.push_back(std::move(each));
  }
  return groups;
}

void read_broadcast_groups(const Connection& connection, Snapshot& snapshot) {
  if (!snapshot.paths || snapshot.paths->empty()) return;
  std::set<std::uint16_t> keys = {0x7fff};
  for (const PathAnswer& answer : *snapshot.paths) {
    if (answer.terms) keys.insert(partition_of(PartitionKey{answer.terms->pkey}));
  }
  GroupReader reader(connection, snapshot);
  if (!reader.can_ask()) return;
  std::vector<BroadcastGroup>& groups = snapshot.broadcast_groups.emplace();
  for (const std::uint16_t key : keys) {
    reader.ask(mad::group_with_gid(mad::ipoib_broadcast_of(key)),
               [&groups, key](const std::optional<mad::Group>& group) {
                 if (!group) return groups.push_back({key});
                 groups.push_back({key, group->sl, static_cast<std::uint16_t>(group->mtu),
                                   static_cast<std::uint8_t>(group->rate)});
               });
  }
  reader.run();
  std::ranges::sort(groups, {}, &BroadcastGroup::pkey);
}

std::vector<GroupState> read_groups_again(const Connection& connection,
                                          const std::vector<GroupMembers>& before,
                                          Snapshot& after) {
  GroupReader reader(connection, after);
  if (before.empty() || !reader.can_ask()) return {};
  std::vector<GroupState> states(before.size());
  std::vector<std::vector<Guid>> rejoined(before.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    const mad::Mgid& mgid = before[i].group.mgid;
    GroupState& state = states[i];
    state.was = &before[i];
    reader.ask(mad::group_with_gid(mgid), [&](const std::optional<mad::Group>& group) {
      state.now = group;
      state.is_gone = !group;
    });
    for (const Guid host : before[i].members) {
      if (!reader.hosts().contains(host)) continue;
      reader.ask_about(mgid, host, [&, host](const std::optional<mad::Group>& joined) {
        if (joined) return rejoined[i].push_back(host);
        state.absent.push_back(reader.hosts().at(host));
      });
    }
    reader.run();
    std::ranges::sort(state.absent);
  }

  // OpenSM programs no switch for a group with one member.
  const auto has_several = [](const std::vector<Guid>& hosts) { return hosts.size() > 1; };
  if (std::ranges::none_of(rejoined, has_several)) return states;
  HostsByLid forwarded = reader.read_forwarding();
  for (std::size_t i = 0; i < before.size(); ++i) {
    GroupState& state = states[i];
    if (!state.now || !has_several(rejoined[i])) continue;
    for (const Guid host : rejoined[i]) {
      if (before[i].forwarded.contains(host) && !forwarded[state.now->lid].contains(host)) {
        state.unforwarded.push_back(reader.hosts().at(host));
      }
    }
  }
  return states;
}

void await_rejoin(const Connection& connection, const Snapshot& after, const GroupState& group,
                  Instant deadline) {
  constexpr std::chrono::milliseconds kBetweenAsks{250};
  const Fabric& fabric = after.fabric;
  const Port& local = fabric.port(addressed_local_port(after));
  for (bool back = false; !back && connection.now() < deadline;) {
    connection.rest_until(std::min(connection.now() + kBetweenAsks, deadline));
    if (group.absent.empty()) return;
    const Port& host = fabric.port(group.absent.back());
    mad::Scheduler scheduler(connection.transport, connection.request.pacing);
    scheduler.submit_probe(
        to_administrator(local, mad::membership(group.was->group.mgid,
                                                host.settings.value().subnet_prefix, host.guid)),
        [&](const mad::Reply& reply) { back = static_cast<bool>(reply); });
    scheduler.run();
  }
}

}  // namespace ibwarden::sweep
