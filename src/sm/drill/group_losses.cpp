#include "group_losses.hpp"

#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::sm {
namespace {

std::vector<std::string> changed_terms(const sweep::GroupState& group) {
  if (!group.now) return {};
  const mad::Group& was = group.was->group;
  const mad::Group& is = *group.now;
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

std::string group_name(const mad::Group& group) {
  return mad::is_ipoib_broadcast(group.mgid)
             ? fmt::format("IPoIB's broadcast group of partition {:#06x}", group.p_key)
             : "the multicast group " + mad::spelled(group.mgid);
}

}  // namespace

bool is_whole(const sweep::GroupState& group) {
  if (group.is_gone && mad::is_ipoib_broadcast(group.was->group.mgid)) return false;
  return group.absent.empty() && group.unforwarded.empty() && changed_terms(group).empty();
}

bool is_serious(const sweep::GroupState& loss) {
  return mad::is_ipoib_broadcast(loss.was->group.mgid) || !mad::is_ipoib(loss.was->group.mgid);
}

void report_losses(const std::vector<sweep::GroupState>& losses, const Snapshot& after,
                   Report& report) {
  std::set<PortRef> lagging;
  std::size_t lagging_groups = 0;
  for (const sweep::GroupState& loss : losses) {
    if (!is_serious(loss)) {
      lagging.insert(loss.absent.begin(), loss.absent.end());
      lagging.insert(loss.unforwarded.begin(), loss.unforwarded.end());
      ++lagging_groups;
      continue;
    }
    Places where;
    for (const PortRef port : loss.absent) where.emplace_back(place_of(after.fabric, port));
    for (const PortRef port : loss.unforwarded) {
      where.emplace_back(place_of(after.fabric, port,
                                  "has joined, but its switch does not forward the group to it"));
    }
    std::vector<std::string> what;
    if (!loss.now) what.emplace_back("is gone");
    if (const auto terms = changed_terms(loss); !terms.empty()) {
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
           fmt::format("{} of IPoIB's other multicast groups still lack members, or have changed",
                       text::with_commas(lagging_groups)))
      .severity = Severity::warning;
}

}  // namespace ibwarden::sm
