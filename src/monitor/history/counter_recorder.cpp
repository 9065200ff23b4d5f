#include "counter_recorder.hpp"

#include <set>

#include "buckets.hpp"
#include "ibwarden/audit/activity.hpp"
#include "ibwarden/fabric/counterparts.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::monitor {
namespace {

std::optional<std::uint64_t> exact_increase(const audit::PortActivity& activity, Counter counter) {
  const auto change = activity.change(counter);
  return change && change->exact() ? std::optional(change->increase) : std::nullopt;
}

Usage usage_of(const audit::PortActivity& activity, Span elapsed) {
  const auto ms = static_cast<std::uint64_t>(elapsed.count());
  const auto sent = exact_increase(activity, Counter::transmit_data);
  const auto received = exact_increase(activity, Counter::receive_data);
  const auto waits = exact_increase(activity, Counter::transmit_wait);
  auto corrections = exact_increase(activity, Counter::fec_corrected_symbols);
  if (!activity.change(Counter::fec_corrected_symbols))
    corrections = exact_increase(activity, Counter::fec_corrected_blocks);
  const bool has_traffic = sent && received;
  return {.watched_ms = ms,
          .without_traffic_ms = has_traffic ? 0 : ms,
          .without_waits_ms = waits ? 0 : ms,
          .sent_words = has_traffic ? *sent : 0,
          .received_words = has_traffic ? *received : 0,
          .waits = waits.value_or(0),
          .corrections = corrections.value_or(0),
          .with_corrections_ms = corrections ? ms : 0};
}

}  // namespace

CounterRecorder::CounterRecorder(Database& database, Catalog& catalog,
                                 std::optional<Time> last_sweep)
    : database_(database), catalog_(catalog) {
  for (Rows rows = database.query("SELECT id, counters FROM ports WHERE counters IS NOT NULL");
       rows.next();) {
    const auto counters = unpack_counters(rows.bytes(1));
    if (!counters) throw database.damaged("a port's counters are bad");
    memory(catalog.id_in(rows, 0)) = {last_sweep, *counters};
  }
}

CounterRecorder::Memory& CounterRecorder::memory(PortId id) {
  if (id >= memories_.size()) memories_.resize(catalog_.size());
  return memories_.at(id);
}

void CounterRecorder::expect_drop(const LinkKey& link) {
  for (const PortKey end : {link.first, link.second}) ++memory(catalog_.id_of(end)).known_drops;
}

// Returns whether any error counter has changed.
bool CounterRecorder::record_errors(Time time, PortId id, const audit::PortActivity& activity) {
  const Resolution& finest = kResolutions.front();
  bool changed = false;
  for (std::size_t counter = 0; counter < kErrorCounters.size(); ++counter) {
    const auto change = activity.change(kErrorCounters[counter]).value_or(audit::CounterChange());
    changed = changed || change.increase != 0 || change.reset;
    if (change.increase == 0 && !change.saturated) continue;
    // No real count comes near this, and sums of such values stay within SQLite's integers.
    constexpr std::uint64_t kMostErrors = 1ULL << 40;
    database_.run(
        "INSERT INTO errors VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET increase = "
        "increase + excluded.increase, saturated = max(saturated, excluded.saturated)",
        finest.bucket, finest.start_of(time), id, counter, std::min(change.increase, kMostErrors),
        change.saturated || change.increase > kMostErrors);
  }
  return changed;
}

CounterRecorder::News CounterRecorder::record_port(Time time, PortId id,
                                                   const PortCounters& counters, Usage& usage) {
  Memory& last = memory(id);
  News news;
  bool changed = true;
  if (last.read_at) {
    const Span elapsed = std::max(Span(0), time - *last.read_at);  // the clock may be set back
    const audit::PortActivity activity(last.counters, counters, elapsed);
    usage = usage_of(activity, elapsed);
    changed = record_errors(time, id, activity);
    const auto drops = activity.change(Counter::link_downed).value_or(audit::CounterChange());
    news = {.unknown_drops = drops.increase - std::min(drops.increase, last.known_drops),
            .dropped = drops.increase != 0 || last.known_drops != 0,
            .reset = activity.was_reset()};
  }
  // The FEC counter comes in a separate reply. If that reply was lost, the old value is kept, so
  // that the next reading counts the whole increase.
  constexpr Counter kFec = Counter::fec_uncorrectable_blocks;
  const auto earlier_fec = last.counters.get(kFec);
  last = {time, counters};
  if (earlier_fec && !counters.get(kFec)) last.counters.set(kFec, *earlier_fec);
  if (changed || (!earlier_fec && counters.get(kFec))) {
    database_.run("UPDATE ports SET counters = ? WHERE id = ?", Blob{pack(last.counters)}, id);
  }
  return news;
}

void CounterRecorder::tell_of_links(Time time, const Fabric& fabric,
                                    const std::map<PortRef, News>& news, Events& events) {
  for (const auto& [ref, here] : news) {
    const PortId id = catalog_.id_of(key_of(fabric, ref));
    const auto peer = fabric.port(ref).peer;
    const auto told = peer ? news.find(*peer) : news.end();
    const News there = told == news.end() ? News() : told->second;
    const auto add_to_link = [&](std::string_view kind, std::string text, std::uint64_t count) {
      const LinkKey key = key_of(fabric, fabric.link_at(ref));
      events.push_back({std::string(kind), std::move(text), catalog_.id_of(key.first),
                        catalog_.id_of(key.second), count});
    };
    const std::uint64_t drops = std::max(here.unknown_drops, there.unknown_drops);
    if (peer && drops != 0 && (told == news.end() || ref < *peer)) {
      add_to_link(kinds::link_bounced,
                  fmt::format("went down {} between two sweeps", text::counted(drops, "time")),
                  drops);
      Memory& other = memory(catalog_.id_of(key_of(fabric, *peer)));
      if (other.read_at != time) other.known_drops += drops;
    }
    if (!here.reset) continue;
    if (peer && !there.reset && (here.dropped || there.dropped)) {
      add_to_link(kinds::link_restarted,
                  fmt::format("{} seems to have restarted: its counters began again from 0",
                              fabric.node(ref.node).name()),
                  1);
    } else {
      events.push_back({"counters-reset", "its counters were cleared", id});
    }
  }
}

void CounterRecorder::record(Time time, const Snapshot& snapshot, Events& events) {
  if (!snapshot.counters) return;
  const std::set<Guid> shared = guids_of_several_nodes(snapshot.fabric);
  std::map<std::size_t, UsageBlock> blocks;
  std::map<PortRef, News> news;
  for (const auto& [ref, counters] : *snapshot.counters) {
    const PortKey key = key_of(snapshot.fabric, ref);
    // The reply with the traffic may have come, and the one with the errors not.
    if (shared.contains(key.node) || !counters.get(Counter::symbol_errors)) continue;
    const PortId id = catalog_.id_of(key);
    const News told =
        record_port(time, id, counters, blocks[id / kPortsInBlock][id % kPortsInBlock]);
    if (told.dropped || told.reset) news.emplace(ref, told);
  }
  const Resolution& finest = kResolutions.front();
  for (const auto& [block, usage] : blocks) {
    add_usage(database_, finest.bucket, finest.start_of(time), block, usage);
  }
  tell_of_links(time, snapshot.fabric, news, events);
}

}  // namespace ibwarden::monitor
