#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/qos/opensm/memberships.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

std::string group_words(const BroadcastGroup& group) {
  if (!group.sl) return "is missing";
  return fmt::format("has {}, an MTU of {} and a rate of {}", *group.sl, group.mtu,
                     path_rate_words(gigabits_of_rate_code(group.rate)));
}

}  // namespace

// A wrong group is reported as a finding but not as a Difference, because the policy does not
// decide it, and a reload does not change a group that already exists.
void compare_broadcast_groups(Comparison& comparison) {
  const opensm::Config& config = comparison.intent.config;
  if (!comparison.intent.knows_partitions) {
    return comparison.report.not_checked.push_back(
        {"multicast groups",
         "they depend on the site's partitions; give the site's opensm.conf with --base"});
  }
  const Snapshot& snapshot = comparison.snapshot;
  const opensm::Memberships members(config, snapshot.fabric, master_of(snapshot));
  const auto held = snapshot.broadcast_groups.value_or(std::vector<BroadcastGroup>());
  std::vector<std::string> unseen;
  for (const opensm::Partition& partition : config.partitions.all) {
    if (!partition.broadcast) continue;
    const auto found = std::ranges::find(held, partition.pkey, &BroadcastGroup::pkey);
    const auto asker = snapshot.origin.local_port;
    // With allow_both_pkeys, OpenSM hides a group from its full members too.
    const bool may_see = asker && members.in_partition(partition, *asker).has_value() &&
                         !config.options.allow_both_pkeys.value;
    if (found == held.end() || (!found->sl && !may_see)) {
      unseen.push_back(fmt::format("{:#06x}", partition.pkey));
    } else if (*found != *partition.broadcast) {
      comparison.report.add(
          rules::qos_multicast_drift, {comparison.intent.origin(partition.where)},
          fmt::format("IPoIB's broadcast group of the partition {:#06x} {}, but according to the "
                      "files it {}",
                      partition.pkey, group_words(*found), group_words(*partition.broadcast)));
    }
  }
  if (unseen.empty()) return;
  comparison.report.not_checked.push_back({"IPoIB's broadcast group of " + text::listed(unseen),
                                           snapshot.broadcast_groups
                                               ? "the SA does not show it to this port"
                                               : "the snapshot does not include broadcast groups"});
}

}  // namespace ibwarden::qos::drift
