#include "health_recorder.hpp"

#include "ibwarden/audit/bit_error_limits.hpp"
#include "ibwarden/fabric/counterparts.hpp"

namespace ibwarden::monitor {
namespace {

// False if the counts stand still, or have wrapped, as the bits of an NDR link do in 534 days.
bool continues(const LatestHealth& before, const LinkHealth& now) {
  if (!before.counts || !now.counts) return true;
  const bool was_cleared = now.counts->milliseconds < before.counts->milliseconds;
  return was_cleared || counted_between(*before.counts, *now.counts);
}

// Where a device gives rates but no counts, its rate since the last clearing is used for the whole
// period.
HealthSum received_since(const LatestHealth& before, const LinkHealth& now, LinkRate rate) {
  std::optional<BitCounts> counted = now.counts;
  if (counted && before.counts)
    counted = counted_between(*before.counts, *counted).value_or(*counted);
  const double seconds =
      static_cast<double>(now.read_at_ms - std::min(now.read_at_ms, before.read_at_ms)) / 1000;
  HealthSum sum{
      .bits = counted ? static_cast<double>(counted->received) : rate.bits_per_second() * seconds,
      .celsius = now.celsius};
  for (const ErrorStage stage : kErrorStages) {
    if (counted && now.has_count_of(stage)) {
      sum.errors[stage] = static_cast<double>(counted->errors[stage]);
    } else if (const auto own = now.rate_of(stage)) {
      sum.errors[stage] = *own * sum.bits;
    }
  }
  return sum;
}

}  // namespace

void HealthRecorder::record(Time time, const Snapshot& snapshot, Events& events) {
  if (snapshot.link_health.empty()) return;
  if (!has_health_tables(database_)) create_health_tables(database_);
  const Fabric& fabric = snapshot.fabric;
  const std::set<Guid> shared = guids_of_several_nodes(fabric);
  for (const auto& [port, now] : snapshot.link_health) {
    if (shared.contains(fabric.node(port.node).guid)) continue;
    const PortId id = catalog_.id_of(key_of(fabric, port));
    const auto [entry, is_first] = latest_.try_emplace(id);
    LatestHealth& latest = entry->second;
    if (!is_first && latest.read_at_ms == now.read_at_ms) continue;
    if (now.has_rates() && fabric.port(port).peer) {
      if (!is_first && continues(latest, now))
        add_health(database_, time, id, received_since(latest, now, fabric.port(port).rate));
      latest.counts = now.counts;
      latest.limits = audit::limits_for(audit::kind_of_link(snapshot, port)).error;
    }
    if (now.fec_mode) latest.retransmits = now.retransmits();
    if (now.last_drop && describe(*now.last_drop) != latest.last_drop) {
      latest.last_drop = describe(*now.last_drop);
      if (!is_first) events.push_back({"drop-reason", latest.last_drop, id});
    }
    latest.read_at_ms = now.read_at_ms;
    write_latest_health(database_, id, latest);
  }
}

}  // namespace ibwarden::monitor
