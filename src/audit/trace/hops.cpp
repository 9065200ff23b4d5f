#include "trace/hops.hpp"

#include <set>

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/text/strings.hpp"
#include "routes/fate.hpp"

namespace ibwarden::audit::tracing {
namespace {

using text::Json;

std::vector<Counter> errors_counted(const PortCounters* counters) {
  std::vector<Counter> counted;
  for (const Counter counter : all_counters()) {
    if (counters != nullptr && facts_of(counter).is_error() && counters->get(counter) > 0U) {
      counted.push_back(counter);
    }
  }
  return counted;
}

const PortCounters* counters_at(const Snapshot& snapshot, PortRef port) {
  return snapshot.counters && snapshot.counters->contains(port) ? &snapshot.counters->at(port)
                                                                : nullptr;
}

std::string errors_text(const Snapshot& snapshot, PortRef from, PortRef to) {
  if (counters_at(snapshot, from) == nullptr && counters_at(snapshot, to) == nullptr) return "?";
  std::vector<std::string> ends;
  for (const auto& [port, role] : {std::pair(from, "sender"), std::pair(to, "receiver")}) {
    const PortCounters* counters = counters_at(snapshot, port);
    std::vector<std::string> counts;
    if (counters == nullptr) counts.emplace_back("?");
    for (const Counter counter : errors_counted(counters)) {
      counts.push_back(fmt::format("{} {}{}", name_of(counter),
                                   text::with_commas(counters->get(counter).value()),
                                   counters->saturated(counter) ? "+" : ""));
    }
    if (!counts.empty()) ends.push_back(fmt::format("{}: {}", role, text::join(counts, ", ")));
  }
  return ends.empty() ? "none" : text::join(ends, "; ");
}

// "errors" is null if the counters were not read, and holds only those above 0.
Json end_json(const Snapshot& snapshot, PortRef port) {
  Json::Object end = port_json(snapshot.fabric, port);
  const PortCounters* counters = counters_at(snapshot, port);
  Json::Object errors;
  for (const Counter counter : errors_counted(counters)) {
    errors.emplace_back(name_of(counter), counters->get(counter));
  }
  end.emplace_back("errors", counters == nullptr ? Json() : Json(std::move(errors)));
  return end;
}

std::optional<std::string> service_name(const std::optional<Treatment>& treatment) {
  constexpr std::array kNames = {"", "dropped", "starved", "low", "high"};
  if (!treatment || treatment->service == Treatment::Service::unknown) return std::nullopt;
  return kNames.at(number(treatment->service));
}

std::vector<unsigned> levels_on_lane(const Treatment& treatment) {
  std::vector<unsigned> levels;
  for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
    if (treatment.levels[sl]) levels.push_back(sl);
  }
  return levels;
}

std::string share_text(const std::optional<Treatment>& treatment) {
  if (!treatment || !treatment->share) return service_name(treatment).value_or("?");
  const std::string share = qos::as_percent(*treatment->share);
  return treatment->service == Treatment::Service::high ? "high, " + share : share;
}

// The rate, VL, SLs, share and errors.
std::vector<std::string> hop_cells(const Snapshot& snapshot, PortRef from,
                                   const std::optional<Treatment>& treatment) {
  return {to_string(snapshot.fabric.link_at(from).rate),
          treatment ? std::to_string(number(treatment->lane)) : "?",
          treatment ? text::ranges(levels_on_lane(*treatment)) : "?", share_text(treatment),
          errors_text(snapshot, from, snapshot.fabric.port(from).peer.value())};
}

std::vector<std::string> joined_cells(std::vector<std::string> first,
                                      const std::vector<std::string>& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

Json::Object hop_json(const Snapshot& snapshot, PortRef from, PortRef to,
                      const std::optional<Treatment>& treatment) {
  Json lane;
  Json levels;
  Json share;
  if (treatment) {
    const std::vector<unsigned> on_lane = levels_on_lane(*treatment);
    lane = number(treatment->lane);
    levels = Json::Array(on_lane.begin(), on_lane.end());
    if (const auto span = treatment->share) {
      share = Json::Object{{"min", span->least}, {"max", span->most}};
    }
  }
  return Json::Object{{"from", end_json(snapshot, from)},
                      {"to", end_json(snapshot, to)},
                      {"rate", to_string(snapshot.fabric.link_at(from).rate)},
                      {"vl", std::move(lane)},
                      {"sls_on_vl", std::move(levels)},
                      {"service", service_name(treatment)},
                      {"share", std::move(share)}};
}

}  // namespace

Json::Object port_json(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  return {{"node", node.name()}, {"guid", to_string(node.guid)}, {"port", number(port.port)}};
}

void add_hops(Report& report, const Snapshot& snapshot, const Route& route,
              const std::vector<std::optional<Treatment>>& treatments) {
  const Fabric& fabric = snapshot.fabric;
  Table table{
      "Each hop; the share is what the lane gets of a busy link, once the high-priority lanes are "
      "served",
      {"hop", "from", "to", "rate", "VL", "SLs on it", "share", "errors"}};
  Json::Array hops;
  for (std::size_t i = 0; i < route.hops.size(); ++i) {
    const PortRef from = route.hops[i].output;
    const PortRef to = fabric.port(from).peer.value();
    const std::optional<Treatment>& treatment = treatments[i];
    table.rows.push_back(joined_cells({std::to_string(i + 1), routes::slashed_name(fabric, from),
                                       routes::slashed_name(fabric, to)},
                                      hop_cells(snapshot, from, treatment)));
    hops.emplace_back(hop_json(snapshot, from, to, treatment));
  }
  if (!table.rows.empty()) report.tables.push_back(std::move(table));
  report.details.emplace_back("hops", std::move(hops));
}

void add_other_hops(Report& report, const Snapshot& snapshot, const OtherWays& ways,
                    const std::vector<std::optional<Treatment>>& treatments) {
  const Fabric& fabric = snapshot.fabric;
  ByCause<std::pair<unsigned, std::vector<std::string>>, std::set<PortRef>> alike;
  Json::Array hops;
  for (std::size_t i = 0; i < ways.hops.size(); ++i) {
    const auto& [turn, hop] = ways.hops[i];
    alike[{hop, hop_cells(snapshot, turn.output, treatments[i])}].insert(turn.output);
    Json::Object record =
        hop_json(snapshot, turn.output, fabric.port(turn.output).peer.value(), treatments[i]);
    record.insert(record.begin(), {{"hop", hop}, {"input", number(turn.input)}});
    hops.emplace_back(std::move(record));
  }
  Table table{"Other hops that adaptive routing may take",
              {"hop", "from", "rate", "VL", "SLs on it", "share", "errors"}};
  for (const auto& [cells, outputs] : alike) {
    std::string from = routes::slashed_name(fabric, *outputs.begin());
    if (outputs.size() > 1) from += fmt::format(" and {} more", outputs.size() - 1);
    table.rows.push_back(joined_cells({std::to_string(cells.first), from}, cells.second));
  }
  if (!table.rows.empty()) report.tables.push_back(std::move(table));
  report.details.emplace_back("other_hops", std::move(hops));
}

}  // namespace ibwarden::audit::tracing
