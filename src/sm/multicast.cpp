#include "multicast.hpp"

#include <algorithm>
#include <map>

#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/mad/administration.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::sm {
namespace {

using HostsByLid = std::map<Lid, std::set<Guid>>;

// The signatures are those of RFC 4391.
bool is_ipoib(const mad::Mgid& mgid) {
  return (mgid[2] == 0x40 || mgid[2] == 0x60) && mgid[3] == 0x1b;
}

bool is_ipoib_broadcast(const mad::Mgid& mgid) {
  return is_ipoib(mgid) && mgid[2] == 0x40 &&
         std::all_of(mgid.end() - 4, mgid.end(), [](std::uint8_t byte) { return byte == 0xff; });
}

std::vector<std::string> changed_terms(const mad::Group& was, const mad::Group& is) {
  std::vector<std::string> changes;
  const auto compare = [&](std::string_view what, unsigned before, unsigned after) {
    if (before != after) changes.push_back(fmt::format("{} {} to {}", what, before, after));
  };
  compare("MTU", was.mtu, is.mtu);
  compare("rate code", was.rate, is.rate);
  compare("SL", number(was.sl), number(is.sl));
  compare("P_Key", was.p_key, is.p_key);
  if (was.q_key != is.q_key) changes.emplace_back("another Q_Key");
  return changes;
}

class GroupReader {
 public:
  using OnGroup = std::function<void(std::optional<mad::Group>)>;

  GroupReader(const Connection& connection, Snapshot& snapshot)
      : snapshot_(snapshot),
        fabric_(snapshot.fabric),
        reach_(snapshot, connection.request.keys),
        scheduler_(connection.transport, connection.request.pacing),
        administrator_(scheduler_.add_queue()) {
    for (const PortRef port : addressed_ports(fabric_)) {
      if (!fabric_.node(port.node).is_switch()) hosts_[fabric_.port(port).guid] = port;
    }
  }

  const std::map<Guid, PortRef>& hosts() const { return hosts_; }
  void run() { scheduler_.run(); }

  bool can_ask() {
    const Port& local = fabric_.port(reach_.local());
    if (local.settings && is_unicast(local.settings->sm_lid)) return true;
    add_gap({"the multicast groups", "the local port knows no manager"});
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
      if (!reach_.reaches(own)) continue;
      const auto queue = scheduler_.add_queue();
      scheduler_.submit(queue, reach_.to(own, mad::switch_info()),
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
                      to_administrator(fabric_.port(reach_.local()), std::move(request)),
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
      return reach_.to(own, mad::multicast_block(i / positions, i % positions));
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
  Reach reach_;
  mad::Scheduler scheduler_;
  mad::Scheduler::QueueId administrator_;
  std::map<Guid, PortRef> hosts_;
};

std::string group_name(const mad::Group& group) {
  return is_ipoib_broadcast(group.mgid)
             ? fmt::format("IPoIB's broadcast group of partition {:#06x}", group.p_key)
             : "the multicast group " + mad::spelled(group.mgid);
}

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
    if (is_ipoib_broadcast(each.group.mgid)) {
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
         "the SA names no member: they are left over, shared by several groups, or of a partition "
         "that this port is not in"});
  }
  std::vector<GroupMembers> groups;
  for (auto& [lid, each] : found) {
    if (!each.members.empty() || is_ipoib_broadcast(each.group.mgid))
      groups.push_back(std::move(each));
  }
  return groups;
}

std::vector<GroupLoss> find_losses(const Connection& connection,
                                   const std::vector<GroupMembers>& before, Snapshot& after) {
  std::vector<GroupLoss> losses;
  GroupReader reader(connection, after);
  if (before.empty() || !reader.can_ask()) return losses;
  std::vector<std::vector<Guid>> rejoined(before.size());
  std::vector<bool> gone(before.size());
  losses.resize(before.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    const mad::Mgid& mgid = before[i].group.mgid;
    losses[i].was = &before[i];
    reader.ask(mad::group_with_gid(mgid), [&, i](const std::optional<mad::Group>& group) {
      losses[i].now = group;
      gone[i] = !group;
    });
    for (const Guid host : before[i].members) {
      if (!reader.hosts().contains(host)) continue;
      reader.ask_about(mgid, host, [&, i, host](const std::optional<mad::Group>& joined) {
        if (joined) return rejoined[i].push_back(host);
        losses[i].absent.push_back(reader.hosts().at(host));
      });
    }
    reader.run();
  }

  // OpenSM programs no switch for a group with one member.
  const auto is_a_crowd = [](const std::vector<Guid>& hosts) { return hosts.size() > 1; };
  HostsByLid forwarded;
  if (std::ranges::any_of(rejoined, is_a_crowd)) forwarded = reader.read_forwarding();
  std::vector<GroupLoss> found;
  for (std::size_t i = 0; i < before.size(); ++i) {
    GroupLoss& loss = losses[i];
    for (const Guid host : rejoined[i]) {
      if (loss.now && is_a_crowd(rejoined[i]) && before[i].forwarded.contains(host) &&
          !forwarded[loss.now->lid].contains(host)) {
        loss.unforwarded.push_back(reader.hosts().at(host));
      }
    }
    std::ranges::sort(loss.absent);
    const bool changed = loss.now && !changed_terms(before[i].group, *loss.now).empty();
    if (changed || !loss.absent.empty() || !loss.unforwarded.empty() ||
        (gone[i] && is_ipoib_broadcast(before[i].group.mgid))) {
      found.push_back(std::move(loss));
    }
  }
  return found;
}

bool is_serious(const GroupLoss& loss) {
  return is_ipoib_broadcast(loss.was->group.mgid) || !is_ipoib(loss.was->group.mgid);
}

void await_rejoin(const Connection& connection, const Snapshot& after, const GroupLoss& loss,
                  Instant deadline) {
  constexpr std::chrono::milliseconds kBetweenAsks{250};
  const Fabric& fabric = after.fabric;
  const Port& local = fabric.port(addressed_port_of(fabric, after.origin.local_port.value()));
  for (bool back = false; !back && connection.now() < deadline;) {
    connection.rest_until(std::min(connection.now() + kBetweenAsks, deadline));
    if (loss.absent.empty()) return;
    const Port& host = fabric.port(loss.absent.back());
    mad::Scheduler scheduler(connection.transport, connection.request.pacing);
    scheduler.submit_probe(
        to_administrator(local, mad::membership(loss.was->group.mgid,
                                                host.settings.value().subnet_prefix, host.guid)),
        [&](const mad::Reply& reply) { back = static_cast<bool>(reply); });
    scheduler.run();
  }
}

void report_losses(const std::vector<GroupLoss>& losses, const Snapshot& after, Report& report) {
  std::set<PortRef> lagging;
  std::size_t lagging_groups = 0;
  for (const GroupLoss& loss : losses) {
    if (!is_serious(loss)) {
      lagging.insert(loss.absent.begin(), loss.absent.end());
      lagging.insert(loss.unforwarded.begin(), loss.unforwarded.end());
      ++lagging_groups;
      continue;
    }
    Places where;
    for (const PortRef port : loss.absent) where.emplace_back(place_of(after.fabric, port));
    for (const PortRef port : loss.unforwarded) {
      where.emplace_back(place_of(after.fabric, port, "has joined, but its switch leaves it out"));
    }
    std::vector<std::string> what;
    if (!loss.now) what.emplace_back("is gone");
    if (const auto terms =
            loss.now ? changed_terms(loss.was->group, *loss.now) : std::vector<std::string>();
        !terms.empty()) {
      what.push_back(fmt::format("has changed ({})", text::join(terms, ", ")));
    }
    if (!where.empty()) {
      what.push_back(fmt::format("lacks {} of its {}", text::with_commas(where.size()),
                                 text::counted(loss.was->members.size(), "member")));
    }
    report.add(rules::sm_multicast_lost, std::move(where),
               fmt::format("{} {}", group_name(loss.was->group), text::listed(what)));
  }
  if (lagging_groups == 0) return;
  Places where;
  for (const PortRef port : lagging) where.emplace_back(place_of(after.fabric, port));
  report
      .add(rules::sm_multicast_lost, std::move(where),
           fmt::format("{} of IPoIB's other groups had not come back in full",
                       text::with_commas(lagging_groups)))
      .severity = Severity::warning;
}

}  // namespace ibwarden::sm
