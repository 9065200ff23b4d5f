#include <algorithm>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/text/strings.hpp"
#include "reader.hpp"

namespace ibwarden::monitor {
namespace {

void list_events(Report& report, const HistoryReader& reader, const std::vector<DatedEvent>& events,
                 std::size_t most_rows) {
  Table table{.columns = {"noticed", "kind", "where", "what"}};
  text::Json::Array listed;
  for (const DatedEvent& event : events) {
    listed.push_back(reader.to_json(event));
    if (table.rows.size() >= most_rows) continue;
    table.rows.push_back({local_time(event.time), event.kind,
                          reader.describe(event.port, event.peer), told_in_full(event)});
  }
  if (events.size() > most_rows) {
    table.title = fmt::format("The first {}; --all lists them all", text::with_commas(most_rows));
  }
  if (!events.empty()) report.tables.push_back(std::move(table));
  report.details.emplace_back("events", std::move(listed));
}

std::string tally_kinds(const std::vector<DatedEvent>& events) {
  std::map<std::string, std::size_t> counts;
  for (const DatedEvent& event : events) ++counts[event.kind];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [kind, count] : counts) parts.push_back(text::with_commas(count) + " " + kind);
  return text::counted(events.size(), "change") + ": " + text::join(parts, ", ");
}

Report flaps_of_port(HistoryReader& reader, Period period, PortId port) {
  const KnownLink* link = reader.link_at(port);
  const auto [a, b] = link != nullptr ? reader.ids_of(*link) : LinkIds(port, port);
  Report report = reader.begin_answer("Drops of " + reader.describe(a, b), period);
  reader.note_blind_spots(report, period, LinkIds(a, b));
  std::vector<DatedEvent> events = reader.events(period);
  std::erase_if(events, [&](const DatedEvent& event) {
    return std::ranges::count(kinds::of_links, event.kind) == 0 ||
           (event.port != port && event.peer != port);
  });
  Drops drops;
  for (const DatedEvent& event : events) drops.count(event);
  if (report.complete || drops.all != 0) {
    report.headlines.push_back(
        drops.all == 0
            ? "The link was not seen to go down"
            : fmt::format(
                  "The link went down {}{}", text::counted(drops.all, "time"),
                  drops.restarts == 0 ? "" : ", with " + text::counted(drops.restarts, "restart")));
  }
  if (link != nullptr && !link->up) {
    report.headlines.push_back("At the last sweep the link was down, and had been since " +
                               local_time(link->since));
  }
  report.summary.insert(report.summary.end(), {{"drops", drops.all}, {"restarts", drops.restarts}});
  list_events(report, reader, events, SIZE_MAX);
  // A saturated counter hides every drop that is over by the next sweep.
  std::set<PortId> blind;
  reader.each_error(
      period, [&, ends = std::set{a, b}](Bucket, PortId id, Counter counter, ErrorCount errors) {
        if (counter == Counter::link_downed && errors.saturated && ends.contains(id))
          blind.insert(id);
      });
  for (const PortId id : blind) {
    report.not_checked.push_back(
        {"drops between sweeps at " + reader.describe(id), "its LinkDownedCounter is saturated"});
  }
  return report;
}

Report flaps_of_fabric(HistoryReader& reader, Period period) {
  Report report = reader.begin_answer("Links that went down", period);
  reader.note_blind_spots(report, period);
  std::map<LinkIds, Drops> by_link;
  for (const DatedEvent& event : reader.events(period)) {
    if (event.port && event.peer) by_link[{*event.port, *event.peer}].count(event);
  }
  std::vector<std::pair<LinkIds, Drops>> ranked(by_link.begin(), by_link.end());
  std::erase_if(ranked, [](const auto& entry) { return entry.second.all == 0; });
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) {
    return std::pair(entry.second.unexplained(), entry.second.all);
  });
  Table table{.columns = {"link", "drops", "restarts", "last drop"}};
  text::Json::Array links;
  for (const auto& [ids, drops] : ranked) {
    table.rows.push_back({reader.describe(ids.first, ids.second), text::with_commas(drops.all),
                          text::with_commas(drops.restarts), local_time(*drops.last)});
    links.emplace_back(text::Json::Object{{"where", reader.where(ids.first, ids.second)},
                                          {"drops", drops.all},
                                          {"restarts", drops.restarts},
                                          {"last", os::timestamp(*drops.last)}});
  }
  if (!ranked.empty()) report.tables.push_back(std::move(table));
  if (ranked.empty() && report.complete)
    report.headlines.emplace_back("No link was seen to go down");
  report.details.emplace_back("links", std::move(links));
  return report;
}

}  // namespace

Report History::flaps(Period period, const std::optional<std::string>& port) {
  return port ? flaps_of_port(*reader_, period, reader_->select_port(*port))
              : flaps_of_fabric(*reader_, period);
}

Report History::changes(Period period, const std::optional<std::string>& node,
                        std::size_t most_rows) {
  std::vector<DatedEvent> events = reader_->events(period);
  if (node) {
    const auto of_node = [&, guid = reader_->select_node(*node)](std::optional<PortId> port) {
      return port && reader_->catalog().key(*port).node == guid;
    };
    std::erase_if(events,
                  [&](const Event& each) { return !of_node(each.port) && !of_node(each.peer); });
  }
  Report report = reader_->begin_answer(node ? "Changes at " + *node : "Changes", period);
  if (!events.empty()) report.headlines.push_back(tally_kinds(events));
  if (events.empty() && report.complete) report.headlines.emplace_back("No change was seen");
  list_events(report, *reader_, events, most_rows);
  return report;
}

}  // namespace ibwarden::monitor
